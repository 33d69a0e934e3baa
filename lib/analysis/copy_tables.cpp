#include <map>

#include "analysis/copy.hpp"
#include "analysis/history_stream.hpp"
#include "format/bytes.hpp"
#include "model/precision.hpp"

namespace hlog::analysis {
namespace {

using RowsByTable = std::vector<std::span<const std::byte>>;

/// Passes histories on to a sink in the order of their batches and IDs.
class HistorySorter {
public:
    void add(const WholeHistory& history, const RowsByTable& rows, std::uint64_t more_unnamed) {
        unnamed_[history.batch] += more_unnamed + (history.id ? 0 : 1);
        if (!history.id) {
            return;
        }
        format::Encoder out{std::move(joined_)};
        out.bytes.clear();
        for (const std::span<const std::byte> records : rows) {
            out.varint(records.size()).raw(records);
        }
        joined_ = std::move(out.bytes);
        pile_.add(*history.id, {{history.batch, *history.id}, joined_}, history.batch);
    }

    void pass_on(std::size_t tables, std::size_t memory_bytes, Sink& sink, Meter& meter) {
        RowsByTable rows(tables);
        for (pile_.sort(memory_bytes); pile_.head() != nullptr; pile_.advance()) {
            const Place& place = pile_.head()->place;
            pass_on_unnamed(place.batch, sink);
            format::Decoder in(pile_.head()->records);
            for (std::span<const std::byte>& records : rows) {
                records = in.raw(in.varint());
            }
            sink.append(place.batch, place.id, rows);
            meter.advance(0);
        }
        pass_on_unnamed(UINT64_MAX, sink);
    }

private:
    static constexpr std::size_t usual_history_bytes = 224;

    void pass_on_unnamed(std::uint64_t last_batch, Sink& sink) {
        for (auto at = unnamed_.begin(); at != unnamed_.end() && at->first <= last_batch;
             at = unnamed_.erase(at)) {
            sink.append_unnamed(at->first, at->second);
        }
    }

    Pile pile_{usual_history_bytes};
    Bytes joined_;
    std::map<std::uint64_t, std::uint64_t> unnamed_;  ///< By batch.
};

}  // namespace

void copy_tables(const Reader& reader, Query query, std::size_t place, const Projection& projection,
                 Sink& sink, Meter& meter) {
    const TableSchemas tables = reader.tables();
    const bool sorts = query.order == Order::key && reader.schema().key() != nullptr;
    query.order = Order::batch;
    HistorySorter sorter;
    RowsByTable rows;
    Bytes scratch;
    HistoryWalk walk = reader.histories(query, tables[place].name);
    while (const WholeHistory* history = walk.next()) {
        rows.assign(history->rows.begin(), history->rows.end());
        rows[place] = projection(rows[place], scratch);
        if (sorts) {
            sorter.add(*history, rows, walk.skip_unnamed());
        } else {
            sink.append(history->batch, history->id, rows);
            sink.append_unnamed(history->batch, walk.skip_unnamed());
        }
        meter.advance(history->rows[0].size() / reader.schema().record_bytes());
    }
    if (sorts) {
        sink.bypass_cache();
        sorter.pass_on(tables.size(), sorting_share(query.memory_bytes), sink, meter);
    }
}

Counts count_all_tables(const Reader& reader) {
    Counts all = reader.count();
    const TableSchemas tables = reader.tables();
    for (const TableSchema& table : std::span(tables).subspan(1)) {
        all.records += reader.table(table.name).count().records;
    }
    return all;
}

Precision precision_of_all_tables(const Reader& reader) {
    const TableSchemas tables = reader.tables();
    Precision all;
    for (std::size_t table = 0; table < tables.size(); ++table) {
        add_table_precision(tables, table, reader.table(tables[table].name).precision(), all);
    }
    return all;
}

}  // namespace hlog::analysis
