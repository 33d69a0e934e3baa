#include "write/block_buffer.hpp"

#include <algorithm>
#include <utility>

namespace hlog::write {

BlockBuffer::BlockBuffer(const Layout& layout)
    : layout_(layout), header_bytes_(format::block_header_bytes(layout)) {
    discard();
}

void BlockBuffer::discard() {
    storage_ = {};
    listed = {};
    reset(0);
}

void BlockBuffer::swap(BlockBuffer& other) noexcept {
    std::swap(next, other.next);
    std::swap(payload_aim_, other.payload_aim_);
    std::swap(storage_, other.storage_);
    std::swap(joined_, other.joined_);
    std::swap(empty_, other.empty_);
    std::swap(listed, other.listed);
    std::swap(unnamed_, other.unnamed_);
}

void BlockBuffer::reset(std::size_t frame_bytes) {
    payload_aim_ = frame_bytes - std::min(frame_bytes, header_bytes_);
    const std::size_t needed =
        header_bytes_ + payload_aim_ + layout_.record_bytes + 2 * slack_bytes;
    storage_.reserve(needed);
    next = begin();
    joined_.clear();
    empty_.clear();
    listed.clear();
    unnamed_ = 0;
}

bool BlockBuffer::empty() const {
    return next == begin() && empty_.empty() && listed.ids.empty() && unnamed_ == 0;
}

void BlockBuffer::reserve(std::size_t bytes) {
    const std::size_t used = header_bytes_ + records().size();
    if (used + bytes + slack_bytes > storage_.size()) {
        storage_.reserve(used + bytes + 2 * slack_bytes, used);
        next = storage_.data() + used;
    }
}

}  // namespace hlog::write
