#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "codec/payload.hpp"
#include "model/key_sort.hpp"
#include "model/precision.hpp"
#include "write/block_buffer.hpp"

namespace hlog::write {

/// A finished block. Its payload has room for a header before it and for padding after it.
struct SealedBlock {
    format::Summary summary;
    std::span<std::byte> payload;
    format::Codec codec = format::Codec::raw;
    format::IdList id_list{};
};

/// Turns the histories in a buffer into a block. It holds the memory that this takes.
class BlockSealer {
public:
    BlockSealer(const Layout& layout, const Rounder& round, Compression compression)
        : layout_(layout), round_(round), encoder_(layout, compression) {}

    /// Sorts, rounds, summarises and compresses; the summary lacks its batch and place. The result
    /// is valid until the next call, or until `block` is reset, which must come next.
    SealedBlock seal(BlockBuffer& block);

private:
    void list_lengths(const BlockBuffer& block);
    void sort(BlockBuffer& block, std::uint64_t min, std::uint64_t max);
    void summarize_ids(BlockBuffer& block, format::Summary& summary);

    const Layout& layout_;
    const Rounder& round_;
    codec::PayloadEncoder encoder_;
    Buffer spare_;  ///< Where unsorted records are gathered to.
    KeySorter sorter_;
    std::vector<std::uint32_t> length_at_row_;
    format::Trailer trailer_;
    format::Encoder encoded_trailer_;
};

}  // namespace hlog::write
