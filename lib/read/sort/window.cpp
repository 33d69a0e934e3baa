#include "read/sort/window.hpp"

#include <algorithm>
#include <cstring>

namespace hlog::read {

std::size_t Window::memory() const {
    return bytes_ + histories_.size() * (2 * sizeof(CopiedHistory) + KeySorter::bytes_per_row);
}

void Window::add(const Chunk& histories, std::uint32_t segment) {
    if (const std::size_t needed = bytes_ + histories.data.size(); needed > records_.size()) {
        records_.reserve(needed + bytes_, bytes_);
    }
    std::memcpy(records_.data() + bytes_, histories.data.data(), histories.data.size());
    const std::size_t count =
        histories.lengths.empty() ? histories.records : histories.lengths.size();
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint32_t length = histories.lengths.empty() ? 1 : histories.lengths[i];
        histories_.push_back({layout_.id(records_.data() + bytes_), segment, length, bytes_});
        bytes_ += length * layout_.record_bytes;
    }
}

void Window::sort(Position last) {
    std::uint64_t min = UINT64_MAX;
    std::uint64_t max = 0;
    std::size_t staying = 0;
    for (const CopiedHistory& history : histories_) {
        if (Position(history.id, history.segment) > last) {
            histories_[staying++] = history;
        } else {
            leaving_.push_back(history);
            min = std::min(min, history.id);
            max = std::max(max, history.id);
        }
    }
    histories_.resize(staying);
    if (!leaving_.empty()) {
        order_ = sorter_.order({std::as_bytes(std::span(leaving_)), sizeof(CopiedHistory),
                                offsetof(CopiedHistory, id), min, max},
                               [this](std::uint32_t a, std::uint32_t b) {
                                   return std::pair(leaving_[a].segment, a) <
                                          std::pair(leaving_[b].segment, b);
                               });
    }
}

void Window::compact() {
    leaving_.clear();
    bytes_ = 0;
    for (CopiedHistory& history : histories_) {
        const std::size_t bytes = history.length * layout_.record_bytes;
        std::memmove(records_.data() + bytes_, records_.data() + history.offset, bytes);
        history.offset = std::exchange(bytes_, bytes_ + bytes);
    }
}

}  // namespace hlog::read
