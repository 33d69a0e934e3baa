#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <hlog/query.hpp>
#include <hlog/scan.hpp>

#include "read/filter/expression.hpp"
#include "read/source.hpp"

namespace hlog::read {

/// A block to read for a query, and the part of it that falls to the query's share.
struct Piece {
    const Run* run = nullptr;
    format::Entry entry{};
    /// The share has the histories whose first record is in these rows.
    std::uint64_t first_row = 0;
    std::uint64_t end_row = UINT64_MAX;
    bool has_empty_histories = true;
    bool exact = false;  ///< The query selects just what the entry's summary counts.
};

/// A chunk, and the memory that it points into.
struct LoadedChunk {
    Chunk chunk{};
    Block block{};
};

/// Reads pieces and cuts them down to what a query selects. For one thread.
class PieceLoader {
public:
    PieceLoader(std::shared_ptr<detail::Source> source, const Query& query);

    /// False if the block has been dropped.
    bool load(const Piece& piece, LoadedChunk& out);

    /// As `load`, but leaves the records as they are and returns how many pass `where`.
    std::uint64_t count(const Piece& piece, LoadedChunk& out);

    /// False if no record that `summary` describes can pass `where`.
    [[nodiscard]] bool may_match(const format::Summary& summary) const;

private:
    bool load_ranges(const Piece& piece, LoadedChunk& out);
    void keep_matching(LoadedChunk& loaded);

    std::shared_ptr<detail::Source> source_;
    std::optional<Range> history_;
    bool empty_histories_;
    std::optional<Expression> where_;
    std::vector<std::uint8_t> keep_;
};

/// Takes the first histories off `rest`: one at least, and as many as fit `most_bytes`.
Chunk split_off(Chunk& rest, std::size_t record_bytes, std::uint64_t most_bytes);

/// Cuts `loaded` down to the rows from `first` up to `end`, even within a history.
void keep_rows(LoadedChunk& loaded, std::size_t first, std::size_t end);

/// The first row whose ID is at least `id`.
std::size_t first_row_from(std::span<const std::byte> records, const Layout& layout,
                           std::uint64_t id);

}  // namespace hlog::read
