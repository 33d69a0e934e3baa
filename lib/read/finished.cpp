#include "read/finished.hpp"

#include "read/scans.hpp"

namespace hlog::read {

IdCollector collector_for(const std::vector<Piece>& pieces,
                          std::function<void(std::uint64_t)> repeated) {
    format::IdCover ids;
    std::uint64_t count = 0;
    for (const Piece& piece : pieces) {
        const format::Summary& summary = piece.entry.summary;
        ids.add(summary.ids);
        count += summary.ids.empty() ? 0 : summary.histories - summary.unnamed;
    }
    return {{ids.min, ids.max}, count, std::move(repeated)};
}

FinishedIds finished_ids(const std::shared_ptr<detail::Source>& source, std::uint64_t first_batch) {
    const Layout& layout = source->log.layout;
    Planner planner(source, {.batch = Range{first_batch, UINT64_MAX}});
    std::map<std::uint64_t, std::vector<Piece>> batches;
    for (Piece& piece : all_pieces(planner)) {
        if (!piece.entry.summary.ids.empty()) {
            batches[piece.entry.summary.batch_min].push_back(std::move(piece));
        }
    }
    FinishedIds finished;
    Block block;
    for (const auto& [batch, pieces] : batches) {
        IdCollector ids = collector_for(pieces, [](std::uint64_t /*id*/) {});
        for (const Piece& piece : pieces) {
            const format::Summary& summary = piece.entry.summary;
            if (summary.regular) {
                ids.add({summary.ids.min, summary.ids.stride, summary.histories - summary.unnamed});
            } else if (source->load(*piece.run, piece.entry, block)) {
                for_each_id(block, layout, [&ids](std::uint64_t id) { ids.add(id); });
            }
        }
        ids.finish();
        finished[batch] = ids.runs();
    }
    return finished;
}

}  // namespace hlog::read
