#include <map>
#include <span>

#include <hlog/reader.hpp>

#include "analysis/lineage.hpp"
#include "analysis/stat_sums.hpp"
#include "python/arguments.hpp"
#include "python/bindings.hpp"
#include "python/interrupts.hpp"
#include "python/rows.hpp"

namespace hlog::python {

namespace {

constexpr std::span<const Column> no_columns;

/// Decodes all fields if `given` names none.
Rows start_scan(const Reader& reader, Query query, const py::dict& given) {
    std::vector<Column> columns;
    for (const std::string& name : texts_of(given["fields"])) {
        const std::vector<Column> more = reader.schema().columns(name);
        columns.insert(columns.end(), more.begin(), more.end());
    }
    query.find_repeats = py::bool_(given["find_repeats"]);
    const bool follow = py::bool_(given["follow"]);
    return interruptible([&] {
        Scan scan = follow            ? reader.follow(query)
                    : columns.empty() ? reader.scan(query)
                                      : reader.scan(query, columns);
        return Rows(std::move(scan), reader.schema().record_bytes());
    });
}

std::size_t read_rows(Rows& rows, py::handle records, py::handle batches, py::handle numbers,
                      py::handle whole_within) {
    const Memory out(records, PyBUF_WRITABLE);
    const Memory batch_out(batches, PyBUF_WRITABLE);
    const Memory number_out(numbers, PyBUF_WRITABLE);
    const auto most =
        whole_within.is_none() ? std::nullopt : std::optional(unsigned_of(whole_within, "records"));
    return interruptible([&] {
        return rows.read(out.bytes(), batch_out.elements<std::uint64_t>(),
                         number_out.elements<std::uint64_t>(), most);
    });
}

/// The batch, the ID or None, and the packed records of each table. None at the end.
py::object next_history(HistoryWalk& walk) {
    const WholeHistory* const history = interruptible([&walk] { return walk.next(); });
    if (history == nullptr) {
        return py::none();
    }
    py::list rows;
    for (const std::span<const std::byte> records : history->rows) {
        rows.append(py::bytearray(reinterpret_cast<const char*>(records.data()), records.size()));
    }
    return py::make_tuple(history->batch, to_python(history->id), rows);
}

/// Of the histories that have records.
py::object history_lengths(const Reader& reader, const Query& query) {
    std::vector<std::int64_t> lengths;
    interruptible([&] {
        Scan scan = reader.scan(query, no_columns);
        while (const Chunk* chunk = scan.next()) {
            lengths.insert(lengths.end(), chunk->lengths.begin(), chunk->lengths.end());
            lengths.insert(lengths.end(), chunk->lengths.empty() ? chunk->records : 0, 1);
        }
    });
    return to_numpy(lengths);
}

/// Each as the arguments of `hlog.Run`.
py::list run_list(const Reader& reader) {
    py::list list;
    for (const RunInfo& run : reader.runs()) {
        list.append(py::make_tuple(static_cast<int>(run.end), run.started, run.ended, run.ranks,
                                   run.threads, to_string(run.allocator), to_string(run.io),
                                   to_python(run.rollback_to_batch), run.torn_blocks,
                                   to_python(run.replaced)));
    }
    return list;
}

std::uint64_t finished_in(const BlockInfo& block, bool grouping_known) {
    return block.histories - (grouping_known ? 0 : block.records);
}

/// Each as the arguments of `hlog.Block`.
py::list block_list(const Reader& reader, const Query& query) {
    std::vector<BlockInfo> blocks;
    interruptible([&] {
        reader.blocks([&blocks](const BlockInfo& block) { blocks.push_back(block); }, query);
    });
    const std::vector<Column> columns = reader.schema().bounded_columns();
    py::list list;
    for (const BlockInfo& block : blocks) {
        py::dict bounds;
        for (std::size_t i = 0; i < block.bounds.size(); ++i) {
            bounds[to_python(columns.at(i).name)] = bounds_tuple(block.bounds[i]);
        }
        const py::object ids =
            block.ids ? py::object(py::make_tuple(block.ids->first, block.ids->last)) : py::none();
        list.append(py::make_tuple(block.run, block.rank, block.thread, block.sequence, block.batch,
                                   block.offset, block.bytes, block.records,
                                   finished_in(block, reader.grouping_known()), ids, bounds));
    }
    return list;
}

struct BatchCounts {
    std::uint64_t records = 0;
    std::uint64_t histories = 0;
};

/// The histories mean nothing where `Reader::count` does not know them.
std::map<std::uint64_t, BatchCounts> count_batches(const Reader& reader, Query query,
                                                   bool trust_index) {
    std::map<std::uint64_t, BatchCounts> batches;
    const bool grouped = reader.grouping_known();
    const bool cuts_rows = query.skip != 0 || query.limit;
    if (trust_index && !cuts_rows && !query.history && query.share.count == 1 &&
        query.where.empty()) {
        const auto add = [&](const BlockInfo& block) {
            batches[block.batch].records += block.records;
            batches[block.batch].histories += finished_in(block, grouped);
        };
        reader.blocks(add, query);
        return batches;
    }
    query.empty_histories = !cuts_rows;
    query.order = cuts_rows ? query.order : Order::stored;
    Scan scan = reader.scan(query, no_columns);
    while (const Chunk* chunk = scan.next()) {
        BatchCounts& counts = batches[chunk->batch];
        counts.records += chunk->records;
        counts.histories += chunk->unnamed;
        if (grouped) {
            counts.histories += chunk->lengths.empty() ? chunk->records : chunk->lengths.size();
        }
        for (const IdRun& run : chunk->empty) {
            counts.histories += run.count;
        }
    }
    return batches;
}

py::list batch_list(const Reader& reader, const Query& query, bool trust_index) {
    py::list list;
    for (const auto& [number, counts] :
         interruptible([&] { return count_batches(reader, query, trust_index); })) {
        list.append(py::make_tuple(number, counts.records, counts.histories));
    }
    return list;
}

/// The log's attributes, with those that describe its histories made to fit a selection.
py::dict attributes_for(const Reader& reader, const Query& query) {
    return to_python(interruptible([&] {
        std::vector<std::string> notes;
        Attributes attributes = analysis::selected_stat_sums(reader, query, notes);
        attributes.merge(reader.attributes());
        if (attributes.erase(analysis::lineage_attribute) != 0) {
            analysis::record_lineage(analysis::lineage_of(reader, query), attributes, notes);
        }
        return attributes;
    }));
}

}  // namespace

void bind_reader(py::module_& module) {
    py::class_<Query>(module, "Query").def(py::init(&query_of));
    py::class_<Rows>(module, "Scan")
        .def(py::init(&start_scan))
        .def("read", &read_rows)
        .def("next_length",
             [](Rows& rows) { return interruptible([&rows] { return rows.next_length(); }); })
        .def("batch_with_repeats", [](const Rows& rows) {
            return to_python(interruptible([&rows] { return rows.batch_with_repeats(); }));
        });
    py::class_<HistoryWalk>(module, "Walk").def("next", &next_history);
    py::class_<Reader>(module, "Reader")
        .def(py::init([](const std::string& path, std::uint8_t on_damage, bool checksums) {
            return interruptible([&] {
                return Reader(path, {static_cast<OnDamage>(on_damage), checksums});
            });
        }))
        .def("schema", [](const Reader& reader) { return reader.schema(); })
        .def("tables",
             [](const Reader& reader) {
                 py::list names;
                 for (const TableSchema& table : reader.tables()) {
                     names.append(table.name);
                 }
                 return names;
             })
        .def("table",
             [](const Reader& reader, py::handle name) { return reader.table(text_of(name)); })
        .def("histories",
             [](const Reader& reader, const Query& query, py::handle table) {
                 const std::string where_table = text_of(table);
                 return interruptible([&] { return reader.histories(query, where_table); });
             })
        .def("attributes", [](const Reader& reader) { return to_python(reader.attributes()); })
        .def("state", [](const Reader& reader) { return to_string(reader.state()); })
        .def("damage", [](const Reader& reader) { return damage_list(reader.damage()); })
        .def("grouping_known", &Reader::grouping_known)
        .def("compression", [](const Reader& reader) { return to_string(reader.compression()); })
        .def("precision",
             [](const Reader& reader) {
                 py::dict found;
                 for (const auto& [name, bits] : reader.precision().bits) {
                     found[to_python(name)] = bits;
                 }
                 return found;
             })
        .def("digest",
             [](const Reader& reader, const Query& query) {
                 return interruptible([&] { return reader.digest(query); });
             })
        .def("runs", &run_list)
        .def("blocks", &block_list)
        .def("batches", &batch_list)
        .def("lengths", &history_lengths)
        .def("attributes_for", &attributes_for)
        .def("refresh", [](Reader& reader) { interruptible([&reader] { reader.refresh(); }); })
        .def("writer", [](const Reader& reader) { return static_cast<int>(reader.writer()); })
        .def("count",
             [](const Reader& reader, const Query& query) {
                 return counts_tuple(interruptible([&] { return reader.count(query); }));
             })
        .def("verify", [](const Reader& reader) {
            const Verification found = interruptible([&] { return reader.verify(); });
            return py::make_tuple(to_string(found.state), counts_tuple(found.counts),
                                  damage_list(found.damage), found.repeats);
        });
}

}  // namespace hlog::python
