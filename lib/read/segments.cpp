#include "read/segments.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "model/message.hpp"

namespace hlog::read {

std::vector<std::size_t> sorted_by(std::span<const Segment> segments, Key Segment::*key) {
    std::vector<std::size_t> order(segments.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](auto a, auto b) { return segments[a].*key < segments[b].*key; });
    return order;
}

Peak peak_of(std::span<const Segment> segments) {
    const std::vector<std::size_t> by_max = sorted_by(segments, &Segment::max);
    auto ending = by_max.begin();
    Peak held;
    Peak peak;
    for (const std::size_t starting : sorted_by(segments, &Segment::min)) {
        for (; std::pair(segments[*ending].max, *ending) <
               std::pair(segments[starting].min, starting);
             ++ending) {
            held = {held.memory - segments[*ending].memory, held.segments - 1};
        }
        held = {held.memory + segments[starting].memory, held.segments + 1};
        peak = {std::max(peak.memory, held.memory), std::max(peak.segments, held.segments)};
    }
    return peak;
}

SegmentMerge::SegmentMerge(std::span<const Segment> segments, const Layout& layout,
                           std::size_t chunk_bytes, Load load)
    : segments_(segments),
      waiting_(sorted_by(segments, &Segment::min)),
      layout_(layout),
      chunk_bytes_(chunk_bytes),
      load_(std::move(load)) {
    if (segments.size() >= UINT32_MAX) {
        raise(ErrorCode::limit, "more than 2^32 blocks cannot be read in key order at once");
    }
    std::reverse(waiting_.begin(), waiting_.end());
}

LoadedChunk* SegmentMerge::next() {
    std::vector<std::uint32_t>& lengths = out_.block.trailer.lengths;
    lengths.clear();
    std::size_t filled = 0;
    while (filled < chunk_bytes_) {
        if (!heap_.empty() && heap_[0] < first_waiting_) {
            filled = take_from_top(filled);
        } else if (!waiting_.empty() && segments_[waiting_.back()].min.first == batch_) {
            load_next();
        } else if (!waiting_.empty() && filled == 0) {
            batch_ = segments_[waiting_.back()].min.first;
        } else {
            break;
        }
    }
    if (filled == 0) {
        return nullptr;
    }
    const std::size_t records = filled / layout_.record_bytes;
    out_.chunk = {batch_,
                  records,
                  {out_.block.storage.data(), filled},
                  std::span(lengths).first(lengths.size() == records ? 0 : lengths.size())};
    return &out_;
}

SegmentMerge::Head SegmentMerge::head_of(std::uint64_t id, std::size_t segment, std::size_t input) {
    return Head{id} << 64 | std::uint64_t{segment} << 32 | input;
}

SegmentMerge::Head SegmentMerge::first_waiting() const {
    if (waiting_.empty() || segments_[waiting_.back()].min.first != batch_) {
        return ~Head{0};
    }
    return head_of(segments_[waiting_.back()].min.second, waiting_.back(), 0);
}

void SegmentMerge::load_next() {
    if (idle_inputs_.empty()) {
        idle_inputs_.push_back(inputs_.size());
        inputs_.emplace_back();
        loaded_.emplace_back();
    }
    const std::size_t input = idle_inputs_.back();
    const std::size_t segment = waiting_.back();
    const Chunk& chunk = loaded_[input].chunk;
    if (load_(segments_[segment], loaded_[input]) && chunk.records != 0) {
        idle_inputs_.pop_back();
        inputs_[input] = {chunk.data.data(), chunk.data.data() + chunk.data.size(),
                          chunk.lengths.empty() ? nullptr : chunk.lengths.data()};
        heap_.push_back(head_of(layout_.id(chunk.data.data()), segment, input));
        std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
    }
    waiting_.pop_back();
    first_waiting_ = first_waiting();
}

// Takes histories for as long as they come before all others, so that blocks that do not overlap
// are copied in bulk.
std::size_t SegmentMerge::take_from_top(std::size_t filled) {
    Head rival = first_waiting_;
    for (std::size_t child = 1; child < std::min<std::size_t>(3, heap_.size()); ++child) {
        rival = std::min(rival, heap_[child]);
    }
    const auto origin = static_cast<std::uint64_t>(heap_[0]);
    const auto index = static_cast<std::uint32_t>(origin);
    Input& input = inputs_[index];
    const std::byte* const first = input.next;
    std::size_t bytes = 0;
    Head head = 0;
    do {
        const std::uint32_t length = input.length == nullptr ? 1 : *input.length++;
        out_.block.trailer.lengths.push_back(length);
        bytes += length * layout_.record_bytes;
        if (first + bytes == input.end) {
            break;
        }
        head = Head{layout_.id(first + bytes)} << 64 | origin;
    } while (head < rival && filled + bytes < chunk_bytes_);
    input.next += bytes;
    out_.block.storage.reserve(std::max(filled + bytes, 2 * chunk_bytes_), filled);
    std::memcpy(out_.block.storage.data() + filled, first, bytes);

    if (input.next == input.end) {
        idle_inputs_.push_back(index);
        std::pop_heap(heap_.begin(), heap_.end(), std::greater<>());
        heap_.pop_back();
    } else {
        const auto left = static_cast<std::size_t>(input.end - input.next);
        __builtin_prefetch(input.next + std::min(left, layout_.record_bytes + sizeof origin));
        replace_top(head);
    }
    return filled + bytes;
}

// Shuffled IDs sink nearly to the bottom, so it is fastest to go all the way down without
// looking at `head`, and then a little way up.
void SegmentMerge::replace_top(Head head) {
    Head* const heap = heap_.data();
    const std::size_t size = heap_.size();
    std::size_t at = 0;
    for (std::size_t child = 1; child < size; at = child, child = 2 * at + 1) {
        if (child + 1 < size) [[likely]] {
            child += static_cast<std::size_t>(heap[child + 1] < heap[child]);
        }
        heap[at] = heap[child];
    }
    for (; at > 0 && head < heap[(at - 1) / 2]; at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = head;
}

}  // namespace hlog::read
