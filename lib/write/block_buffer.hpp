#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <hlog/appender.hpp>

#include "format/block.hpp"
#include "model/buffer.hpp"
#include "write/table_buffer.hpp"

namespace hlog::write {

/// Collects the histories of one block. Records go straight to `next`; those that are not declared
/// otherwise are histories of their own. In a log of several tables, they all go to `listed`
/// instead.
class BlockBuffer : public detail::Cursor {
public:
    explicit BlockBuffer(const Layout& layout);

    /// Empties the buffer, and aims at a frame of `frame_bytes`.
    void reset(std::size_t frame_bytes);

    [[nodiscard]] bool empty() const;

    /// What is left of the aim for more records.
    [[nodiscard]] std::size_t room() const {
        const std::size_t used = records().size() + listed.bytes() +
                                 trailer_bytes_each * (joined_.size() + empty_.size());
        return empty_.size() < format::most_empty_ids && !listed.is_full()
                   ? payload_aim_ - std::min(payload_aim_, used)
                   : 0;
    }

    /// Whether a long history has made the buffer grow well past `block_bytes`.
    [[nodiscard]] bool has_outgrown(std::size_t block_bytes) const {
        return records().size() + listed.bytes() > 2 * block_bytes + layout_.record_bytes;
    }

    /// Makes sure that `bytes` can be written at `next`, even past the aim.
    void reserve(std::size_t bytes);

    /// Declares the last `count` records to be one history.
    void join_last(std::size_t count) {
        const std::size_t end = records().size();
        joined_.push_back({static_cast<std::uint32_t>(end - count * layout_.record_bytes),
                           static_cast<std::uint32_t>(count)});
    }

    void add_empty(std::uint64_t id) { empty_.push_back(id); }
    void add_unnamed(std::uint64_t histories) { unnamed_ += histories; }

    /// Exchanges all but the limit.
    void swap(BlockBuffer& other) noexcept;

    /// Frees all but room for one record, which `next` then points to.
    void discard();

    TableBuffer listed;

private:
    friend class BlockSealer;
    friend class TableSealer;

    // What a history of several records, or of none, is reckoned to add to the trailer. If it adds
    // more, the frame is longer than was aimed at.
    static constexpr std::size_t trailer_bytes_each = 4;

    // Covers a frame's padding, and what `find_extremes` reads past the records.
    static constexpr std::size_t slack_bytes = format::page_bytes;

    struct Joined {
        std::uint32_t offset;  ///< Of its first record, from `begin()`.
        std::uint32_t length;
    };

    [[nodiscard]] std::byte* begin() const { return storage_.data() + header_bytes_; }
    [[nodiscard]] std::span<std::byte> records() const { return {begin(), next}; }

    const Layout& layout_;
    std::size_t header_bytes_;
    std::size_t payload_aim_ = 0;
    Buffer storage_;
    std::vector<Joined> joined_;
    std::vector<std::uint64_t> empty_;
    std::uint64_t unnamed_ = 0;
};

}  // namespace hlog::write
