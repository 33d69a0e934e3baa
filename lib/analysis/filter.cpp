#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include <hlog/merge.hpp>

#include "analysis/copy.hpp"
#include "analysis/input_files.hpp"
#include "analysis/lineage.hpp"
#include "analysis/projection.hpp"
#include "analysis/provenance.hpp"
#include "analysis/selection_text.hpp"
#include "analysis/stat_sums.hpp"
#include "model/message.hpp"
#include "model/precision.hpp"
#include "model/tables.hpp"

namespace hlog {
namespace {

bool has_several_batches(const Reader& reader, const Query& query) {
    std::set<std::uint64_t> batches;
    reader.blocks([&](const BlockInfo& block) { batches.insert(block.batch); }, query);
    return batches.size() > 1;
}

/// The same rows as `query`, as queries whose batches never decrease, which a writer needs.
std::vector<Query> in_batch_order(const Reader& reader, Query query) {
    if (query.order != Order::stored) {
        return {query};
    }
    if ((query.skip == 0 && !query.limit) || !has_several_batches(reader, query)) {
        query.order = Order::batch;
        return {query};
    }
    if (query.share.count != 1) {
        raise(ErrorCode::unsupported,
              "filter cannot skip or limit a share of several batches in stored order; "
              "use Order::batch");
    }
    // Consecutive stored rows are, within each batch, consecutive too. Find out which.
    constexpr std::uint64_t all = std::numeric_limits<std::uint64_t>::max();
    Query from_start = query;
    from_start.skip = 0;
    from_start.limit = query.skip + std::min(query.limit.value_or(all), all - query.skip);
    std::map<std::uint64_t, std::pair<std::uint64_t, std::uint64_t>> skipped_and_kept;
    std::uint64_t to_skip = query.skip;
    Scan scan = reader.scan(from_start, std::span<const Column>());
    while (const Chunk* chunk = scan.next()) {
        const std::uint64_t skipped = std::min<std::uint64_t>(to_skip, chunk->records);
        to_skip -= skipped;
        skipped_and_kept[chunk->batch].first += skipped;
        skipped_and_kept[chunk->batch].second += chunk->records - skipped;
    }
    std::vector<Query> parts;
    for (const auto& [batch, rows] : skipped_and_kept) {
        Query& part = parts.emplace_back(query);
        part.batch = Range{batch};
        part.skip = rows.first;
        part.limit = rows.second;
    }
    return parts;
}

}  // namespace

Rewritten filter(const std::filesystem::path& input, const std::filesystem::path& output,
                 const Query& query, const FilterOptions& options) {
    Rewritten result{.inputs = analysis::open_inputs({&input, 1}, options.salvage)};
    const Reader& reader = result.inputs.front();
    TableSchemas tables = reader.tables();
    const std::size_t place = with_context(reader.path(), [&] {
        return options.table.empty() ? 0 : find_table(tables, options.table);
    });
    const analysis::Projection projection(tables[place].schema, options.fields);
    tables[place].schema = projection.schema();
    Precision earlier;
    for (std::size_t table = 0; table < tables.size(); ++table) {
        const Precision own = reader.table(tables[table].name).precision();
        add_table_precision(tables, table, table == place ? projection.precision(own) : own,
                            earlier);
    }
    OutputFile file(output, options.force, std::span(&input, 1));

    Query unfiltered = query;
    unfiltered.where.clear();
    const Counts selected = reader.count(unfiltered);
    const analysis::Lineage lineage = analysis::lineage_of(reader, query);
    const Attributes common = analysis::common_attributes(result.inputs);
    analysis::Sink sink(file.path(), tables,
                        {.attributes = common,
                         .histories_known = selected.histories.has_value(),
                         .grouping_known = reader.grouping_known(),
                         .compression = options.compression.value_or(reader.compression()),
                         .precision = options.precision,
                         .source_precision = earlier});
    // How many records will pass a filter is not known in advance.
    analysis::Meter meter(options.progress, query.where.empty() ? selected.records : 0);
    if (tables.size() > 1) {
        analysis::copy_tables(reader, query, place, projection, sink, meter);
    } else {
        for (const Query& part : in_batch_order(reader, query)) {
            analysis::copy(reader, part, projection, sink, meter);
        }
    }
    analysis::refuse_damage(reader, options.salvage);

    Attributes origin = analysis::provenance("filter", result.inputs, common);
    origin[analysis::selection_attribute] = analysis::describe(query);
    if (tables.size() > 1) {
        origin["hlog.selection_table"] = tables[place].name;
    }
    analysis::record_lineage(lineage, origin, result.notes);
    analysis::record_stat_sums(analysis::selected_stat_sums(reader, query, result.notes), origin);
    sink.inherit_resume_point(reader, query);
    sink.close(origin);
    result.counts = analysis::count_all_tables(Reader(file.path()));
    file.commit();
    return result;
}

}  // namespace hlog
