#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "read/query/block_loader.hpp"
#include "read/query/index_walk.hpp"

namespace hlog::read {

/// Lists in stored order the blocks to read for a query's ranges, share and `where`.
///
/// A share is a range of the rows, and a range of the empty histories that is in proportion to
/// it. The two are counted apart, because a log may store its empty histories anywhere: an import
/// puts them all at the end.
class Planner {
public:
    /// Called with each summary whose blocks the query selects whole. If it returns true, the
    /// summary was enough, and those blocks are not listed.
    using Shortcut = std::function<bool(const format::Summary&)>;

    /// What shares are to be even in. For `histories`, `PlannedBlock::rows` is a part of all the
    /// histories that the ranges select in its block.
    enum class Unit : std::uint8_t { rows, histories };

    /// Raises if `query` does not suit the log. Its blocks are valid while the planner lives.
    Planner(const TableSource& source, const Query& query, Unit unit = Unit::rows);

    std::optional<PlannedBlock> next(const Shortcut& shortcut = {});

    /// Reads the blocks.
    BlockLoader loader;

private:
    /// Rows and empty histories, in stored order. They count the blocks that the ranges reach,
    /// even dropped ones, so that all readers of one catalog agree.
    struct RowCounts {
        std::uint64_t rows = 0;
        std::uint64_t empties = 0;  ///< Stays 0 unless the query asks for empty histories.
    };

    /// What the share has of the walk's current entry.
    struct Cut {
        Fraction rows{};
        Fraction empties{};
    };

    Planner(const TableSource& source, const Query& query, Unit unit,
            const std::shared_ptr<const Catalog>& catalog);

    /// What the ranges select of the walk's current entry; an estimate if they cut a block.
    [[nodiscard]] RowCounts size_of(const IndexWalk& walk) const;
    [[nodiscard]] RowCounts total_size() const;
    [[nodiscard]] Cut cut_to_share(const RowCounts& size) const;
    [[nodiscard]] bool is_exact(const Cut& cut) const;
    bool passes_over(const Cut& cut, const Shortcut& shortcut);

    TableSource source_;
    IndexWalk walk_;
    std::optional<Range> history_;
    Unit unit_;
    bool filtered_;
    bool shared_;
    bool empty_histories_;
    RowCounts at_;
    RowCounts share_begin_;
    RowCounts share_end_;
    /// For each level of the walk, where it ends, if that is known.
    std::vector<std::optional<RowCounts>> level_ends_;
};

}  // namespace hlog::read
