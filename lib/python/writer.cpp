#include <algorithm>
#include <deque>
#include <span>

#include <hlog/writer.hpp>

#include "model/element.hpp"
#include "model/message.hpp"
#include "model/task.hpp"
#include "python/arguments.hpp"
#include "python/bindings.hpp"
#include "python/interrupts.hpp"
#include "python/ranks.hpp"
#include "write/open.hpp"

namespace hlog::python {

namespace {

using WithoutGil = py::call_guard<py::gil_scoped_release>;

template <class Work>
auto without_gil(Work&& work) {
    const py::gil_scoped_release released;
    return work();
}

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

    /// Finishes a history for each of `lengths`, which add up to `count`.
    void append_lengths(const std::byte* records, std::size_t count,
                        std::span<const std::uint64_t> lengths) {
        const Field* const key = schema_.key();
        std::size_t first = 0;
        std::size_t next_poll = 0;
        for (const std::uint64_t length : lengths) {
            if (length == 0 || length > count - first) {
                raise(ErrorCode::invalid_argument, "the lengths do not fit the records");
            }
            if (first >= next_poll) {
                Task::poll();
                next_poll = first + records_between_polls();
            }
            const std::byte* const rows = records + first * schema_.record_bytes();
            log.append(key == nullptr ? 0 : load<std::uint64_t>(rows + key->offset), rows, length);
            first += length;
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
        .source_precision = precision_in(given, "source_precision"),
        .io = static_cast<Io>(unsigned_in(given, "io")),
    };
}

}  // namespace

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
        .def("append_lengths",
             [](PythonWriter& writer, py::handle array, py::handle lengths) {
                 const Memory memory(lengths, PyBUF_SIMPLE);
                 writer.with_records(array, [&](auto... all) {
                     writer.append_lengths(all..., memory.elements<const std::uint64_t>());
                 });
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

}  // namespace hlog::python
