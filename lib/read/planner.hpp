#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "read/index_walk.hpp"
#include "read/piece.hpp"

namespace hlog::read {

/// Lists in stored order the pieces to read for a query's ranges, share and `where`.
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
    Planner(const std::shared_ptr<detail::Source>& source, const Query& query,
            const std::shared_ptr<const Catalog>& catalog);

    bool passes_over(const Shortcut& shortcut);
    [[nodiscard]] bool is_exact() const;

    std::shared_ptr<detail::Source> source_;
    IndexWalk walk_;
    bool filtered_;
    bool shared_;
    // A row here counts all records of the blocks that the ranges reach, even dropped ones, so
    // that all readers of one catalog agree on it.
    std::uint64_t row_ = 0;
    std::uint64_t share_begin_ = 0;
    std::uint64_t share_end_ = UINT64_MAX;
    /// For each level of the walk, the row at which it ends, if that is known.
    std::vector<std::optional<std::uint64_t>> level_ends_;
};

}  // namespace hlog::read
