#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include <hlog/query.hpp>

#include "format/bytes.hpp"
#include "format/id_list.hpp"
#include "model/bounds.hpp"
#include "model/layout.hpp"

namespace hlog::format {

/// A block's place in its run.
struct BlockId {
    std::uint64_t writer = 0;
    std::uint64_t sequence = 0;

    auto operator<=>(const BlockId&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// A set that holds some IDs: those from `min` to `max` whose remainder by `stride` lies from
/// `residue_min` to `residue_max`. The default is empty.
struct IdCover {
    std::uint64_t min = UINT64_MAX;
    std::uint64_t max = 0;
    std::uint64_t stride = 1;
    std::uint64_t residue_min = 0;
    std::uint64_t residue_max = 0;

    [[nodiscard]] bool empty() const { return min > max; }
    [[nodiscard]] bool may_hold(const Range& ids) const;

    /// Widens this to hold all of `other` too.
    void add(const IdCover& other);

    bool operator==(const IdCover&) const = default;
};

/// What differs in a summary from one table to the next.
struct TableSummary {
    std::uint64_t records = 0;
    std::uint64_t empty = 0;
    std::uint64_t unnamed = 0;
    std::vector<Extremes> extremes{};

    bool operator==(const TableSummary&) const = default;
};

/// Describes one block, or all the blocks under an index frame, as if `table` were the log's only.
struct Summary {
    std::uint64_t blocks = 0;
    std::uint64_t records = 0;
    std::uint64_t histories = 0;
    std::uint64_t empty = 0;
    std::uint64_t unnamed = 0;
    std::uint64_t batch_min = 0;
    std::uint64_t batch_max = 0;
    BlockId first{};
    BlockId last{};
    IdCover ids{};
    bool regular = false;  ///< The IDs are `min`, `min + stride`, ... `max`, once each.
    std::vector<Extremes> extremes{};
    std::size_t table = 0;
    std::vector<TableSummary> others{};  ///< The tables after the first, until `of_table`.

    /// For a reader of that table alone.
    [[nodiscard]] Summary of_table(std::size_t place) const;

    /// What the records of all tables take, uncompressed.
    [[nodiscard]] std::uint64_t record_bytes(const Layout& layout) const;

    [[nodiscard]] std::uint64_t histories_with_records() const {
        return histories - empty - unnamed;
    }

    /// Takes in the blocks that come next.
    void add(const Summary& next);

    bool operator==(const Summary&) const = default;
};

std::size_t summary_bytes(const Layout& layout);
void encode(Encoder& out, const Summary& summary, const Layout& layout);
Summary decode_summary(Decoder& in, const Layout& layout);

/// Leads to a block, or to an index frame.
struct Entry {
    bool is_block = true;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;  ///< Of the payload.
    Summary summary{};
    IdList id_list{};  ///< Only for a block. Its header lacks it, so a scan finds none.

    [[nodiscard]] bool may_hold(const Range& ids) const {
        return summary.ids.may_hold(ids) && id_list.may_hold(ids);
    }
};

/// An entry as an index frame's payload and a footer hold it, in `entry_bytes`.
std::size_t entry_bytes(const Layout& layout);
void encode_without_list(Encoder& out, const Entry& entry, const Layout& layout);
Entry decode_entry_without_list(Decoder& in, const Layout& layout);

/// A whole entry, for a message to another process. Its size varies.
void encode(Encoder& out, const Entry& entry, const Layout& layout);
Entry decode_entry(Decoder& in, const Layout& layout);

/// Raises `ErrorCode::damaged` unless the counts fit one block of `entry.bytes`.
void check_block(const Entry& entry, const Layout& layout);

/// The summary of one or more entries, which must be in order.
Summary summarize(std::span<const Entry> entries);

}  // namespace hlog::format
