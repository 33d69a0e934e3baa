#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <hlog/query.hpp>
#include <hlog/scan.hpp>

#include "read/open/table_source.hpp"
#include "read/query/filter/expression.hpp"

namespace hlog::read {

/// `value * numerator / denominator`, rounded down, for a fraction of at most 1.
inline std::uint64_t scaled(std::uint64_t value, std::uint64_t numerator,
                            std::uint64_t denominator) {
    __extension__ using Wide = unsigned __int128;
    return static_cast<std::uint64_t>(Wide{value} * numerator / denominator);
}

/// The part of a sequence from `begin / size` of its length up to `end / size`.
struct Fraction {
    std::uint64_t begin = 0;
    std::uint64_t end = 1;
    std::uint64_t size = 1;

    /// Both hold if `size` is 0, which stands for an empty sequence.
    [[nodiscard]] bool is_all() const { return end - begin == size; }
    [[nodiscard]] bool is_none() const { return begin == end; }

    /// The first item and the one after the last, in a sequence of `length`.
    [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> of(std::uint64_t length) const {
        return size == 0 ? std::pair<std::uint64_t, std::uint64_t>()
                         : std::pair(scaled(length, begin, size), scaled(length, end, size));
    }
};

/// A block to read for a query, and the part of it that falls to the query's share.
struct PlannedBlock {
    const Run* run = nullptr;
    format::Entry entry{};
    /// Of the rows that the ranges select. The share has the histories that start in these.
    Fraction rows{};
    /// Of the empty histories that the ranges select: first those with IDs, then the unnamed.
    Fraction empties{};
    bool exact = false;  ///< The query selects just what the entry's summary counts.
};

/// A chunk, and the memory that it points into.
struct LoadedChunk {
    Chunk chunk{};
    Block block{};
    /// How many of the block's histories with no record come before those of the chunk.
    std::uint64_t first_empty = 0;
};

/// The columns that the caller looks at. Absent for all.
using WantedColumns = std::optional<std::span<const Column>>;

/// Reads blocks and cuts them down to what a query selects. For one thread.
class BlockLoader {
public:
    BlockLoader(TableSource source, const Query& query);

    /// Makes `rows_of` fit for `expression` too. Comes before `want_only`.
    void want(const Expression& expression);

    /// From now on, decodes only `columns` and those that the expressions look at.
    void want_only(WantedColumns columns);

    /// False if the block has been dropped.
    bool load(const PlannedBlock& planned, LoadedChunk& out);

    /// As `load`, but leaves out `where`.
    bool load_ranges(const PlannedBlock& planned, LoadedChunk& out);

    /// What `load_ranges` gave, which is not nothing, for an expression: the chunk or, if
    /// `reads_other_tables()`, all the histories that its block lists.
    Rows& rows_of(const PlannedBlock& planned, const LoadedChunk& loaded);
    [[nodiscard]] bool reads_other_tables() const { return also_.any(); }

    /// Null if the query has none.
    Expression* where() { return where_ ? &*where_ : nullptr; }

    /// As `load`, but leaves the records as they are and returns how many pass `where`.
    /// Decodes no column that the query does not look at.
    std::uint64_t count(const PlannedBlock& planned, LoadedChunk& out);

    /// False if no record that `summary` describes can pass `where`.
    [[nodiscard]] bool may_match(const Run& run, const format::Summary& summary) const;

    /// With `Query::find_repeats`: the batch of a loaded block in which the ranges select an ID
    /// twice.
    [[nodiscard]] std::optional<std::uint64_t> batch_with_repeats() const { return repeats_; }

private:
    /// Sets `keep_` for each record of the chunk, and returns how many pass.
    std::size_t test(const PlannedBlock& planned, const LoadedChunk& loaded);
    void keep_matching(LoadedChunk& loaded);

    TableSource source_;
    std::optional<Range> history_;
    bool empty_histories_;
    bool find_repeats_;
    std::optional<std::uint64_t> repeats_;
    std::optional<Expression> where_;
    std::vector<std::uint8_t> keep_;
    Rows rows_;
    bool needs_key_;
    std::bitset<limits::tables> also_;
    /// For each table, a 1 for each byte of a record that an expression reads.
    std::vector<std::vector<std::uint8_t>> read_;
    // Both are empty while all columns are wanted.
    std::vector<std::uint8_t> wanted_;
    std::vector<std::uint8_t> wanted_with_key_;
};

/// What the names in an expression on that table refer to. Valid while the log is open.
filter::Names names_of(const TableSource& source);

/// Takes the first histories off `rest`: one at least, and as many as fit `most_bytes`.
Chunk split_off(Chunk& rest, std::size_t record_bytes, std::uint64_t most_bytes);

/// Cuts `loaded` down to the rows from `first` up to `end`, even within a history.
void keep_rows(LoadedChunk& loaded, std::size_t first, std::size_t end);

/// The first row whose ID is at least `id`.
std::size_t first_row_from(std::span<const std::byte> records, const Layout& layout,
                           std::uint64_t id);

}  // namespace hlog::read
