/// `hlog._hlog`: the few calls that the Python package is built on. _hlog.pyi lists them.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <span>

#include <hlog/reader.hpp>
#include <hlog/statistics.hpp>
#include <hlog/writer.hpp>

#include "c/record_stream.hpp"
#include "model/message.hpp"
#include "model/task.hpp"
#include "python/interrupts.hpp"
#include "python/ranks.hpp"
#include "python/values.hpp"
#include "write/open.hpp"

namespace hlog::python {

namespace {

using WithoutGil = py::call_guard<py::gil_scoped_release>;

template <class Work>
auto without_gil(Work&& work) {
    const py::gil_scoped_release released;
    return work();
}

/// The bytes of a contiguous array, which stay put while this lives.
class Memory {
public:
    Memory(py::handle array, int flags) {
        if (PyObject_GetBuffer(array.ptr(), &view_, flags) != 0) {
            throw py::error_already_set();
        }
    }
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;
    ~Memory() { PyBuffer_Release(&view_); }

    [[nodiscard]] std::span<std::byte> bytes() const {
        return {static_cast<std::byte*>(view_.buf), static_cast<std::size_t>(view_.len)};
    }

private:
    Py_buffer view_{};
};

/// A `RawWriter` with its schema. The package's `Writer` lets one thread in at a time.
class PythonWriter {
public:
    PythonWriter(const std::string& path, const py::dict& tables, const Options& options,
                 const py::object& comm)
        : tables_(tables_of(tables)),
          schema_(tables_.at(0).schema),
          log(open(path, options, comm)) {}

    /// `arrays` has one for each table.
    void append_tables(py::handle history, const py::list& arrays) {
        const std::uint64_t id = id_of(history);
        std::deque<Memory> held;
        std::vector<TableRows> rows;
        for (const py::handle array : arrays) {
            rows.push_back(rows_in(held.emplace_back(array, PyBUF_SIMPLE), rows.size()));
        }
        interruptible([&] { log.append(id, rows); });
    }

    void add(RawOpenHistory& history, std::size_t table, py::handle array) const {
        const Memory memory(array, PyBUF_SIMPLE);
        const TableRows rows = rows_in(memory, table);
        history.add(table, rows.records, rows.count);
    }

    /// Calls `append(first, count)` with the records of `array`, without the GIL.
    template <class Append>
    void with_records(py::handle array, Append append) {
        const Memory memory(array, PyBUF_SIMPLE);
        const std::span<const std::byte> bytes = memory.bytes();
        interruptible([&] { append(bytes.data(), bytes.size() / schema_.record_bytes()); });
    }

    /// Refuses an ID that the key field cannot hold.
    [[nodiscard]] std::uint64_t id_of(py::handle id) const {
        const Field* const key = schema_.key();
        return key == nullptr ? bits_of(id, "id")
                              : exact_bits_of(id, is_signed(key->type), key->name.c_str());
    }

    /// Finishes a history for each record.
    void append_each(const std::byte* records, std::size_t count) {
        const std::size_t stride = schema_.record_bytes();
        std::size_t first = 0;
        do {
            Task::poll();
            const std::size_t piece = std::min(count - first, records_between_polls());
            log.append_each(records + first * stride, piece);
            first += piece;
        } while (first < count);
    }

    /// Finishes a history for each run of records with equal keys.
    void append_grouped(const std::byte* records, std::size_t count) {
        if (schema_.key() == nullptr) {
            raise(ErrorCode::invalid_argument, "records without a key cannot be grouped");
        }
        const std::size_t stride = schema_.record_bytes();
        const auto id_at = [keys = records + schema_.key()->offset, stride](std::size_t row) {
            std::uint64_t id = 0;
            std::memcpy(&id, keys + row * stride, sizeof(id));
            return id;
        };
        for (std::size_t first = 0, end = 0, next_poll = 0; first < count; first = end) {
            if (first >= next_poll) {
                Task::poll();
                next_poll = first + records_between_polls();
            }
            const std::uint64_t id = id_at(first);
            do {
                ++end;
            } while (end < count && id_at(end) == id);
            log.append(id, records + first * stride, end - first);
        }
    }

private:
    static TableSchemas tables_of(const py::dict& given) {
        TableSchemas tables;
        for (const auto& [name, schema] : given) {
            tables.push_back({text_of(name), schema.cast<Schema>()});
        }
        return tables;
    }

    [[nodiscard]] TableRows rows_in(const Memory& memory, std::size_t table) const {
        const std::span bytes = memory.bytes();
        return {bytes.data(), bytes.size() / tables_.at(table).schema.record_bytes()};
    }

    [[nodiscard]] std::size_t records_between_polls() const {
        return (std::size_t{4} << 20) / schema_.record_bytes();
    }

    RawWriter open(const std::string& path, const Options& options, py::handle comm) {
        std::unique_ptr<write::Backend> backend = comm.is_none()
                                                      ? std::make_unique<write::Backend>()
                                                      : std::make_unique<RanksBackend>(comm);
        return interruptible(
            [&] { return write::open(std::move(backend), path, tables_, options); });
    }

    TableSchemas tables_;
    Schema schema_;  ///< That of the first table.

public:
    RawWriter log;
};

std::uint64_t unsigned_in(const py::dict& given, const char* name) {
    return unsigned_of(given[name], name);
}

std::optional<std::uint64_t> optional_in(const py::dict& given, const char* name) {
    return given[name].is_none() ? std::nullopt : std::optional(unsigned_in(given, name));
}

std::optional<Range> range_in(const py::dict& given, const char* name,
                              decltype(bits_of) number_of) {
    if (given[name].is_none()) {
        return std::nullopt;
    }
    const py::tuple ends = given[name];
    return Range{number_of(ends[0], name), number_of(ends[1], name)};
}

Precision precision_in(const py::dict& given) {
    if (!py::isinstance<py::dict>(given["precision"])) {
        return parse_precision(text_of(given["precision"]));
    }
    Precision precision;
    for (const auto& [name, bits] : py::dict(given["precision"])) {
        precision.bits[text_of(name)] = static_cast<int>(unsigned_of(bits, "precision"));
    }
    return precision;
}

Options options_of(const py::dict& given) {
    return {
        .mode = static_cast<Mode>(unsigned_in(given, "mode")),
        .attributes = attributes_of(given["attributes"]),
        .block_bytes = unsigned_in(given, "block_bytes"),
        .extent_bytes = unsigned_in(given, "extent_bytes"),
        .flush_interval = py::float_(given["flush_interval"]),
        .sync_on_close = py::bool_(given["sync_on_close"]),
        .rollback_to_batch = optional_in(given, "rollback_to_batch"),
        .histories_known = py::bool_(given["histories_known"]),
        .grouping_known = py::bool_(given["grouping_known"]),
        .compression = static_cast<Compression>(unsigned_in(given, "compression")),
        .precision = precision_in(given),
        .io = static_cast<Io>(unsigned_in(given, "io")),
    };
}

Query query_of(const py::dict& given) {
    const py::tuple share = given["share"];
    Query query{
        .history = range_in(given, "history", bits_of),
        .batch = range_in(given, "batch", unsigned_of),
        .rank = range_in(given, "rank", unsigned_of),
        .share = {unsigned_of(share[0], "share"), unsigned_of(share[1], "share")},
        .where = text_of(given["where"]),
        .order = static_cast<Order>(unsigned_in(given, "order")),
        .skip = unsigned_in(given, "skip"),
        .limit = optional_in(given, "limit"),
    };
    query.memory_bytes = optional_in(given, "memory_bytes").value_or(query.memory_bytes);
    return query;
}

py::tuple counts_tuple(const Counts& counts) {
    return py::make_tuple(counts.records, to_python(counts.histories), counts.blocks);
}

py::list damage_list(const std::vector<Damage>& damage) {
    py::list list;
    for (const Damage& found : damage) {
        list.append(py::make_tuple(to_python(found.message), found.loses_data));
    }
    return list;
}

/// The edges, a row for each bin, the numbers of records below, above and NaN, and a batch that
/// repeats IDs or None.
py::tuple histogram_tuple(const Reader& reader, const py::dict& given, const Query& query) {
    Binning binning{.bins = optional_in(given, "bins"),
                    .logarithmic = py::bool_(given["logarithmic"])};
    if (!given["limits"].is_none()) {
        const py::tuple limits = given["limits"];
        binning.limits = {py::float_(limits[0]), py::float_(limits[1])};
    }
    const Column column = reader.schema().column(text_of(given["field"]));
    const auto weight = given["weight"].is_none()
                            ? std::nullopt
                            : std::optional(reader.schema().column(text_of(given["weight"])));
    const Histogram found =
        interruptible([&] { return histogram(reader, column, binning, weight, query); });
    py::list edges;
    for (const double edge : found.edges) {
        edges.append(edge);
    }
    py::list rows;
    for (const Tally& bin : found.bins) {
        rows.append(py::make_tuple(bin.records, bin.sum, bin.per_history.value_or(NAN),
                                   bin.standard_error.value_or(NAN)));
    }
    const auto repeats = found.sample.batch_with_repeats;
    return py::make_tuple(edges, rows, found.below.records, found.above.records, found.nans.records,
                          repeats ? py::cast(*repeats) : py::none());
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

void raise_in_python(std::exception_ptr thrown) {
    try {
        std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
        const py::object types = py::module_::import("hlog._errors").attr("BY_CODE");
        const py::object type = types[py::int_(static_cast<int>(error.code()))];
        PyErr_SetObject(type.ptr(), to_python(error.what()).ptr());
    }
}

void bind_schema(py::module_& module) {
    py::class_<Schema>(module, "Schema")
        .def(py::init([](py::handle fields, std::size_t record_bytes) {
            return Schema(fields_of(fields), record_bytes);
        }))
        .def("fields", [](const Schema& schema) { return to_python(schema.fields()); })
        .def("record_bytes", &Schema::record_bytes)
        .def("columns", [](const Schema& schema, py::handle name) {
            py::list columns;
            for (const Column& column :
                 name.is_none() ? schema.columns() : schema.columns(text_of(name))) {
                columns.append(to_python(column.name));
            }
            return columns;
        });
}

void bind_writer(py::module_& module) {
    py::class_<Options>(module, "Options").def(py::init(&options_of));
    py::class_<RawOpenHistory>(module, "OpenHistory")
        .def("finish", &RawOpenHistory::finish, WithoutGil())
        .def("discard", &RawOpenHistory::discard);
    py::class_<PythonWriter>(module, "Writer")
        .def(py::init<const std::string&, const py::dict&, const Options&, const py::object&>())
        .def("append_tables", &PythonWriter::append_tables)
        .def("begin_history",
             [](PythonWriter& writer, py::handle id) {
                 return writer.log.begin_history(writer.id_of(id));
             })
        .def("add", &PythonWriter::add)
        .def("append",
             [](PythonWriter& writer, py::handle history, py::handle array) {
                 const std::uint64_t id = writer.id_of(history);
                 writer.with_records(array, [&](auto... all) { writer.log.append(id, all...); });
             })
        .def("append_each",
             [](PythonWriter& writer, py::handle array) {
                 writer.with_records(array, [&](auto... all) { writer.append_each(all...); });
             })
        .def("append_grouped",
             [](PythonWriter& writer, py::handle array) {
                 writer.with_records(array, [&](auto... all) { writer.append_grouped(all...); });
             })
        .def("append_unnamed",
             [](PythonWriter& writer, py::handle histories) {
                 writer.log.append_unnamed(unsigned_of(histories, "histories"));
             })
        .def("set_batch",
             [](PythonWriter& writer, py::handle number) {
                 const std::uint64_t batch = unsigned_of(number, "batch");
                 without_gil([&] { writer.log.set_batch(batch); });
             })
        .def(
            "flush", [](PythonWriter& writer) { writer.log.flush(); }, WithoutGil())
        .def(
            "sync", [](PythonWriter& writer) { writer.log.sync(); }, WithoutGil())
        .def("batch", [](PythonWriter& writer) { return writer.log.batch(); })
        .def("done",
             [](PythonWriter& writer, py::handle id) { return writer.log.done(writer.id_of(id)); })
        .def("resumed_histories",
             [](PythonWriter& writer) { return writer.log.resumed_histories(); })
        .def("fail",
             [](PythonWriter& writer, py::handle reason) { writer.log.fail(text_of(reason)); })
        .def("close", [](PythonWriter& writer, py::handle given) {
            Attributes attributes;
            try {
                attributes = attributes_of(py::reinterpret_borrow<py::object>(given));
            } catch (const std::exception& error) {
                writer.log.fail(error.what());  // The other ranks are waiting in `close`.
            }
            without_gil([&] { writer.log.close(attributes); });
        });
    module.def("raise_on_all_ranks", [](const py::object& comm, int code, py::handle text) {
        PythonGroup group(comm.attr("Dup")());
        write::on_all_ranks_then_close(group, [&] {
            if (code != 0) {
                raise(static_cast<ErrorCode>(code), text_of(text));
            }
        });
    });
    module.def("catch_stop_signals", &catch_stop_signals);
    module.def("stop_requested", &stop_requested);
    module.def("recover", [](const std::string& path) {
        const Recovery done = interruptible([&] { return recover(path); });
        return py::make_tuple(done.was_closed, done.torn_blocks);
    });
}

void bind_reader(py::module_& module) {
    py::class_<Query>(module, "Query").def(py::init(&query_of));
    py::class_<c::RecordStream>(module, "Scan")
        .def(py::init([](const Reader& reader, const Query& query, const py::list& fields) {
            std::vector<Column> columns;
            for (const py::handle name : fields) {
                const std::vector<Column> more = reader.schema().columns(text_of(name));
                columns.insert(columns.end(), more.begin(), more.end());
            }
            return interruptible([&] {
                return c::RecordStream(
                    reader, reader.schema(), query, c::RecordStream::Rest::used,
                    columns.empty() ? std::nullopt : std::optional(std::span(columns)));
            });
        }))
        .def("read", [](c::RecordStream& stream, py::handle array) {
            const Memory memory(array, PyBUF_WRITABLE);
            std::size_t stored = 0;
            interruptible([&] {
                stream.read(memory.bytes().data(), memory.bytes().size() / stream.record_bytes(),
                            stored);
            });
            return stored;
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
        .def("histogram", &histogram_tuple)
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

}  // namespace

}  // namespace hlog::python

PYBIND11_MODULE(_hlog, module) {
    module.attr("version") = HLOG_VERSION;
    pybind11::register_local_exception_translator(hlog::python::raise_in_python);
    hlog::python::bind_schema(module);
    hlog::python::bind_writer(module);
    hlog::python::bind_reader(module);
}
