#include "read/query/counts.hpp"

#include <algorithm>

#include "model/message.hpp"
#include "read/query/planner.hpp"

namespace hlog::read {
namespace {

/// The counts of a block of which the share has all rows or none, and that no range of IDs cuts.
format::Summary counts_of(const PlannedBlock& planned) {
    const format::Summary& block = planned.entry.summary;
    const auto [begin, end] = planned.empties.of(block.empty + block.unnamed);
    const bool rows = planned.rows.is_all();
    return {.blocks = 1,
            .records = rows ? block.records : 0,
            .histories = (rows ? block.histories_with_records() : 0) + end - begin,
            .unnamed = end - std::clamp(block.empty, begin, end),
            .batch_min = block.batch_min,
            .batch_max = block.batch_max};
}

/// Gives `add` the counts of what the ranges and the share of `query` select, from the index as far
/// as it goes. It may turn down those of an index frame, to get them in smaller parts.
void for_each_count(const TableSource& source, const Query& query, const Planner::Shortcut& add) {
    Planner planner(source, {.history = query.history,
                             .batch = query.batch,
                             .rank = query.rank,
                             .share = query.share,
                             .empty_histories = true});
    planner.loader.want_only(std::span<const Column>());
    LoadedChunk loaded;
    while (const auto planned = planner.next(add)) {
        const format::IdCover& ids = planned->entry.summary.ids;
        const bool uncut = !query.history ||
                           (planned->entry.summary.unnamed == 0 &&
                            query.history->contains(ids.min) && query.history->contains(ids.max));
        if (uncut && (planned->rows.is_all() || planned->rows.is_none())) {
            add(counts_of(*planned));
        } else if (planner.loader.load(*planned, loaded)) {
            const Chunk& chunk = loaded.chunk;
            std::uint64_t histories = chunk.lengths.empty() ? chunk.records : chunk.lengths.size();
            for (const IdRun& run : chunk.empty) {
                histories += run.count;
            }
            add({1, chunk.records, histories + chunk.unnamed, 0, chunk.unnamed, chunk.batch,
                 chunk.batch});
        }
    }
}

format::Summary selected_counts(const TableSource& source, const Query& query) {
    format::Summary total;
    for_each_count(source, query, [&total](const format::Summary& summary) {
        total.blocks += summary.blocks;
        total.records += summary.records;
        total.unnamed += summary.unnamed;
        if (__builtin_add_overflow(total.histories, summary.histories, &total.histories)) {
            raise(ErrorCode::limit, "it holds more than 2^64 - 1 histories");
        }
        return true;
    });
    return total;
}

}  // namespace

Counts count_selected(const TableSource& source, const Query& query) {
    Planner planner(source, query);
    std::uint64_t matching = 0;
    if (!query.where.empty()) {
        LoadedChunk loaded;
        while (const auto planned = planner.next()) {
            matching += planner.loader.count(*planned, loaded);
        }
    }
    const format::Summary total = selected_counts(source, query);
    const format::Header& header = source->log.header;
    Counts counts{query.where.empty() ? total.records : matching,
                  header.grouping_known ? total.histories : total.unnamed, total.blocks};
    counts.records -= std::min(counts.records, query.skip);
    counts.records = std::min(counts.records, query.limit.value_or(UINT64_MAX));
    // Histories without an ID may or may not lie in a range of IDs.
    if (!header.histories_known || query.skip != 0 || query.limit ||
        (query.history &&
         selected_counts(source, {.batch = query.batch, .rank = query.rank}).unnamed != 0)) {
        counts.histories.reset();
    }
    return counts;
}

std::optional<std::uint64_t> finished_histories(const TableSource& source, Query query) {
    if (query.skip > 0 || query.limit) {
        return std::nullopt;
    }
    query.where.clear();
    return with_context(source->path, [&] { return count_selected(source, query).histories; });
}

std::map<std::uint64_t, std::uint64_t> histories_by_batch(const TableSource& source,
                                                          const Query& query) {
    std::map<std::uint64_t, std::uint64_t> batches;
    for_each_count(source, query, [&](const format::Summary& part) {
        if (part.batch_min != part.batch_max) {
            return false;
        }
        batches[part.batch_min] +=
            source->log.header.grouping_known ? part.histories : part.unnamed;
        return true;
    });
    return batches;
}

}  // namespace hlog::read
