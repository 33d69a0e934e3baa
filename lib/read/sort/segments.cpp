#include "read/sort/segments.hpp"

#include <algorithm>
#include <cstring>

#include "model/message.hpp"
#include "model/task.hpp"

namespace hlog::read {
namespace {

constexpr Window::Position past_all{UINT64_MAX, UINT32_MAX};

// How much a segment hands to the window at a time. Less would miss the cache more often, and
// more would make the window large.
constexpr std::size_t stretch_records = 16;
constexpr std::size_t stretch_bytes = 1024;

}  // namespace

std::vector<std::size_t> sorted_by(std::span<const Segment> segments, SortKey Segment::*key) {
    std::vector<std::pair<SortKey, std::size_t>> keys;
    keys.reserve(segments.size());
    for (const Segment& segment : segments) {
        keys.emplace_back(segment.*key, keys.size());
    }
    std::sort(keys.begin(), keys.end());
    std::vector<std::size_t> order(segments.size());
    std::transform(keys.begin(), keys.end(), order.begin(), [](auto& each) { return each.second; });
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
      load_(std::move(load)),
      window_(layout) {
    if (segments.size() >= UINT32_MAX) {
        raise(ErrorCode::limit, "more than 2^32 blocks cannot be read in key order at once");
    }
    std::reverse(waiting_.begin(), waiting_.end());
}

LoadedChunk* SegmentMerge::next() {
    Task::poll();
    std::vector<std::uint32_t>& lengths = out_.block.trailer.lengths;
    lengths.clear();
    filled_ = 0;
    while (filled_ < chunk_bytes_) {
        if (window_.ready()) {
            emit(window_.pop(lengths.emplace_back()));
        } else if (frontier() != past_all) {
            fill_window();
        } else if (!waiting_.empty() && filled_ == 0) {
            batch_ = segments_[waiting_.back()].min.first;
        } else {
            break;
        }
    }
    if (filled_ == 0) {
        return nullptr;
    }
    const std::size_t records = filled_ / layout_.record_bytes;
    out_.chunk = {batch_,
                  records,
                  {out_.block.storage.data(), filled_},
                  std::span(lengths).first(lengths.size() == records ? 0 : lengths.size())};
    return &out_;
}

void SegmentMerge::emit(std::span<const std::byte> records) {
    out_.block.storage.reserve(std::max(filled_ + records.size(), 2 * chunk_bytes_), filled_);
    std::memcpy(out_.block.storage.data() + filled_, records.data(), records.size());
    filled_ += records.size();
}

Window::Position SegmentMerge::first_waiting() const {
    if (waiting_.empty() || segments_[waiting_.back()].min.first != batch_) {
        return past_all;
    }
    return {segments_[waiting_.back()].min.second, static_cast<std::uint32_t>(waiting_.back())};
}

// The lowest position in this batch that has not reached the window. What is below it can leave.
Window::Position SegmentMerge::frontier() const {
    return std::min(first_waiting(), heads_.empty() ? past_all : heads_.top().first);
}

// Adds at least half as much as stayed in the window, so that moving what stayed costs little.
void SegmentMerge::fill_window() {
    window_.compact();
    const std::size_t aim = std::max(chunk_bytes_, window_.memory() / 2 * 3);
    while (window_.memory() < aim && filled_ < chunk_bytes_ && frontier() != past_all) {
        if (frontier() == first_waiting()) {
            load_next();
        } else {
            take_stretch();
        }
    }
    window_.sort(frontier());
}

void SegmentMerge::load_next() {
    if (idle_inputs_.empty()) {
        idle_inputs_.push_back(static_cast<std::uint32_t>(rests_.size()));
        rests_.emplace_back();
        loaded_.emplace_back();
    }
    const std::uint32_t input = idle_inputs_.back();
    const auto segment = static_cast<std::uint32_t>(waiting_.back());
    const Chunk& chunk = loaded_[input].chunk;
    if (load_(segments_[segment], loaded_[input]) && chunk.records != 0) {
        idle_inputs_.pop_back();
        rests_[input] = chunk;
        heads_.push({{layout_.id(chunk.data.data()), segment}, input});
    }
    waiting_.pop_back();
}

void SegmentMerge::take_stretch() {
    const auto [position, input] = heads_.top();
    heads_.pop();
    const std::uint32_t segment = position.second;
    const std::size_t record_bytes = layout_.record_bytes;
    const std::size_t stretch = std::min(stretch_bytes, stretch_records * record_bytes);
    if (!heads_.empty()) {
        const std::span upcoming = rests_[heads_.top().second].data;
        for (std::size_t at = 0; at < std::min(upcoming.size(), stretch + 64); at += 64) {
            __builtin_prefetch(&upcoming[at]);
        }
    }

    // Histories that overlap no others go straight to the output.
    Chunk& rest = rests_[input];
    Chunk after = rest;
    const Chunk bulk =
        window_.memory() == 0 ? split_off(after, record_bytes, chunk_bytes_ - filled_) : Chunk{};
    if (bulk.records != 0 &&
        Window::Position(layout_.id(bulk.data.last(record_bytes).data()), segment) < frontier()) {
        std::vector<std::uint32_t>& lengths = out_.block.trailer.lengths;
        lengths.insert(lengths.end(), bulk.lengths.begin(), bulk.lengths.end());
        lengths.insert(lengths.end(), bulk.lengths.empty() ? bulk.records : 0, 1);
        emit(bulk.data);
        rest = after;
    } else {
        window_.add(split_off(rest, record_bytes, stretch), segment);
    }

    if (rest.records == 0) {
        idle_inputs_.push_back(input);
    } else {
        heads_.push({{layout_.id(rest.data.data()), segment}, input});
    }
}

}  // namespace hlog::read
