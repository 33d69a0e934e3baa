#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "write/block_sealer.hpp"

namespace hlog::write {

/// `BlockSealer` for a log of several tables.
class TableSealer {
public:
    /// There is one of `rounders` for each table.
    TableSealer(const Layout& layout, std::span<const Rounder> rounders, Compression compression);

    SealedBlock seal(BlockBuffer& block);

private:
    void sort(TableBuffer& listed);
    void summarize_ids(std::span<const std::uint64_t> ids, format::Summary& summary);

    /// Makes the section of `table`, and adds the table to `summary`.
    format::Section seal_table(std::size_t table, TableBuffer::Rows& rows,
                               format::Summary& summary);

    /// Where a payload with that much before and after the sections is to start.
    std::byte* place_payload(BlockBuffer& block, std::size_t before, std::size_t after);

    const Layout& layout_;
    std::span<const Rounder> rounders_;
    std::deque<codec::PayloadEncoder> encoders_;
    KeySorter sorter_;
    TableBuffer::Rows spare_;          ///< Where unsorted rows are gathered to.
    std::vector<std::size_t> starts_;  ///< Of each history in one table, in bytes.
    std::vector<std::uint64_t> sorted_ids_;
    format::Sections sections_;
    format::Encoder encoded_;
};

}  // namespace hlog::write
