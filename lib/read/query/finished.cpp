#include "read/query/finished.hpp"

#include "read/query/scans.hpp"

namespace hlog::read {

IdCollector collector_for(const std::vector<PlannedBlock>& blocks,
                          std::function<void(std::uint64_t)> repeated) {
    format::IdCover ids;
    std::uint64_t count = 0;
    for (const PlannedBlock& planned : blocks) {
        const format::Summary& summary = planned.entry.summary;
        ids.add(summary.ids);
        count += summary.ids.empty() ? 0 : summary.histories - summary.unnamed;
    }
    return {{ids.min, ids.max}, count, std::move(repeated)};
}

FinishedIds finished_ids(const std::shared_ptr<detail::Source>& source, std::uint64_t first_batch) {
    const Layout& layout = source->log.layout;
    Planner planner(source, {.batch = Range{first_batch, UINT64_MAX}});
    std::map<std::uint64_t, std::vector<PlannedBlock>> batches;
    for (PlannedBlock& planned : planned_blocks(planner)) {
        if (!planned.entry.summary.ids.empty()) {
            batches[planned.entry.summary.batch_min].push_back(std::move(planned));
        }
    }
    FinishedIds finished;
    Block block;
    for (const auto& [batch, blocks] : batches) {
        IdCollector ids = collector_for(blocks, [](std::uint64_t /*id*/) {});
        for (const PlannedBlock& planned : blocks) {
            const format::Summary& summary = planned.entry.summary;
            if (summary.regular) {
                ids.add({summary.ids.min, summary.ids.stride, summary.histories - summary.unnamed});
            } else if (source->load(*planned.run, planned.entry, block)) {
                for_each_id(block, layout, [&ids](std::uint64_t id) { ids.add(id); });
            }
        }
        ids.finish();
        finished[batch] = ids.runs();
    }
    return finished;
}

}  // namespace hlog::read
