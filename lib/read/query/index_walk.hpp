#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <hlog/query.hpp>

#include "read/open/table_source.hpp"

namespace hlog::read {

/// Walks in stored order over the index entries that may hold a query's histories, batches and
/// ranks. It reads an index frame only when told to enter it.
class IndexWalk {
public:
    IndexWalk(TableSource source, std::shared_ptr<const Catalog> catalog, const Query& query);

    /// Moves to the next entry; false at the end.
    bool next();

    /// Makes the entries under the current one, which is not a block, come next.
    void enter();

    [[nodiscard]] const Run& run() const { return catalog_->runs[runs_begun_ - 1]; }

    /// The current entry, as the source's table has it.
    [[nodiscard]] const format::Entry& entry() const {
        return source_.table == 0 ? *entry_ : of_table_;
    }

    /// The number of index frames above the current entry.
    [[nodiscard]] std::size_t depth() const { return levels_.size() - 1; }

    /// Whether the query's ranges take in all that is under the current entry.
    [[nodiscard]] bool all_selected() const;

private:
    struct Level {
        std::shared_ptr<const detail::Source::Entries> entries;
        std::size_t next = 0;
    };

    [[nodiscard]] bool may_be_selected() const;

    TableSource source_;
    std::shared_ptr<const Catalog> catalog_;
    std::optional<Range> history_;
    Range batch_;
    Range rank_;
    bool in_turn_;  ///< This is one of several queries for batches.
    std::size_t runs_begun_ = 0;
    std::vector<Level> levels_;
    const format::Entry* entry_ = nullptr;
    format::Entry of_table_;
};

}  // namespace hlog::read
