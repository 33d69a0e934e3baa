#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "read/index_walk.hpp"
#include "read/piece.hpp"

namespace hlog::read {

/// Lists in stored order the pieces to read for a query's ranges, share and `where`.
///
/// A share is a range of the rows, and a range of the empty histories that is in proportion to
/// it. The two are counted apart, because a log may store its empty histories anywhere: an import
/// puts them all at the end.
class Planner {
public:
    /// Is offered summaries of which the query selects everything, and returns true if it has
    /// no need of the blocks under one.
    using Shortcut = std::function<bool(const format::Summary&)>;

    /// Raises if `query` does not suit the log. Pieces are valid while the planner lives.
    Planner(const std::shared_ptr<detail::Source>& source, const Query& query);

    std::optional<Piece> next(const Shortcut& shortcut = {});

    /// Reads the pieces.
    PieceLoader loader;

private:
    /// Rows and empty histories, in stored order. They count the blocks that the ranges reach,
    /// even dropped ones, so that all readers of one catalog agree.
    struct Position {
        std::uint64_t rows = 0;
        std::uint64_t empties = 0;  ///< Stays 0 unless the query asks for empty histories.
    };

    /// What the share has of the walk's current entry.
    struct Cut {
        Portion rows{};
        Portion empties{};
    };

    Planner(const std::shared_ptr<detail::Source>& source, const Query& query,
            const std::shared_ptr<const Catalog>& catalog);

    /// What the ranges select of the walk's current entry; an estimate if they cut a block.
    [[nodiscard]] Position size_of(const IndexWalk& walk) const;
    [[nodiscard]] Position total_size() const;
    [[nodiscard]] Cut cut_to_share(const Position& size) const;
    [[nodiscard]] bool is_exact(const Cut& cut) const;
    bool passes_over(const Cut& cut, const Shortcut& shortcut);

    std::shared_ptr<detail::Source> source_;
    IndexWalk walk_;
    std::optional<Range> history_;
    bool filtered_;
    bool shared_;
    bool empty_histories_;
    Position at_;
    Position share_begin_;
    Position share_end_;
    /// For each level of the walk, where it ends, if that is known.
    std::vector<std::optional<Position>> level_ends_;
};

}  // namespace hlog::read
