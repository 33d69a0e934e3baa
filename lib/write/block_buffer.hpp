#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <hlog/appender.hpp>

#include "format/block.hpp"
#include "model/buffer.hpp"
#include "model/key_sort.hpp"
#include "model/precision.hpp"

namespace hlog::write {

/// A finished block. Its payload has room for a header before it and for padding after it.
struct SealedBlock {
    format::Summary summary;
    std::span<std::byte> payload;
    format::Codec codec = format::Codec::raw;
    format::IdList id_list{};
};

/// Collects histories and turns them into a block. Records go straight to `next`; those that are
/// not declared otherwise are histories of their own.
class BlockBuffer : public detail::Cursor {
public:
    explicit BlockBuffer(const Layout& layout);

    /// Empties the buffer, and aims at a frame of `frame_bytes`.
    void reset(std::size_t frame_bytes);

    [[nodiscard]] bool empty() const;

    /// What is left of the aim for more records.
    [[nodiscard]] std::size_t room() const;

    /// Makes sure that `bytes` can be written at `next`, even past the aim.
    void reserve(std::size_t bytes);

    /// Declares the last `records` records to be one history.
    void join_last(std::size_t records);

    void add_empty(std::uint64_t id) { empty_.push_back(id); }
    void add_unnamed(std::uint64_t histories) { unnamed_ += histories; }

    /// Sorts, rounds and summarises the histories; the summary lacks its batch and place. The
    /// result is valid until `reset`, which must come next.
    SealedBlock seal(const Rounder& round);

    /// Frees all but room for one record, which `next` then points to.
    void discard();

private:
    struct Joined {
        std::uint32_t first_row;
        std::uint32_t length;
    };

    [[nodiscard]] std::byte* begin() const { return storage_.data() + header_bytes_; }
    [[nodiscard]] std::span<std::byte> records() const { return {begin(), next}; }
    void sort(std::uint64_t min, std::uint64_t max);
    void list_lengths(std::span<const std::uint32_t> order);
    void summarize_ids(format::Summary& summary);

    const Layout& layout_;
    std::size_t header_bytes_;
    std::size_t payload_aim_ = 0;
    Buffer storage_;
    Buffer spare_;  ///< Where unsorted records are gathered to.
    std::vector<Joined> joined_;
    std::vector<std::uint64_t> empty_;
    std::uint64_t unnamed_ = 0;
    KeySorter sorter_;
    std::vector<std::uint32_t> length_at_row_;
    format::Trailer trailer_;
    format::Encoder encoded_trailer_;
};

}  // namespace hlog::write
