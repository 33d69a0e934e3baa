#pragma once

// Which histories a log has finished.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "model/id_set.hpp"
#include "read/query/block_loader.hpp"

namespace hlog::read {

/// Calls `visit(id)` for each history in a keyed block, with records or without.
template <class Visit>
void for_each_id(const Block& block, const Layout& layout, Visit&& visit) {
    const Chunk chunk{0, block.records.size() / layout.record_bytes, block.records,
                      block.trailer.lengths};
    chunk.for_each_history([&](auto history) { visit(layout.id(history.data())); });
    for (const IdRun& run : block.trailer.empty) {
        for (std::uint64_t i = 0; i < run.count; ++i) {
            visit(run.first + i * run.stride);
        }
    }
}

/// A collector for the IDs of `blocks`, which are of one batch.
IdCollector collector_for(const std::vector<PlannedBlock>& blocks,
                          std::function<void(std::uint64_t)> repeated);

using FinishedIds = std::map<std::uint64_t, std::vector<IdRun>>;  ///< By batch.

/// The IDs finished in the batches from `first_batch` on. Reads only the blocks whose summaries
/// do not say that their IDs are evenly spaced.
FinishedIds finished_ids(const std::shared_ptr<detail::Source>& source, std::uint64_t first_batch);

}  // namespace hlog::read
