/// `hlog._convert`: import and export. It is a module of its own so that only these calls load HDF5
/// and MCPL, which may be missing where a wheel is installed, or may bring an MPI along.

#include <map>
#include <mutex>
#include <string>

#include <hlog/convert.hpp>

#include "model/task.hpp"
#include "python/arguments.hpp"
#include "python/interrupts.hpp"

namespace hlog::python {

namespace {

std::map<std::string, std::string> text_map(const py::dict& given) {
    std::map<std::string, std::string> texts;
    for (const auto& [name, text] : given) {
        texts[text_of(name)] = text_of(text);
    }
    return texts;
}

std::optional<std::string> optional_text(py::handle text) {
    return text.is_none() ? std::nullopt : std::optional(text_of(text));
}

/// The records, the histories and the notes. `work` gets a `Progress` through which Ctrl-C stops
/// it.
template <class Work>
py::tuple outcome_tuple(const Work& work) {
    static std::mutex one_at_a_time;  // Neither library is thread-safe.
    const convert::Outcome done = interruptible([&work] {
        const std::lock_guard lock(one_at_a_time);
        return work([](std::uint64_t, std::uint64_t) { Task::poll(); });
    });
    return py::make_tuple(done.counts.records, to_python(done.counts.histories),
                          text_list(done.notes));
}

py::tuple import_tuple(const std::string& in, const std::string& out, const py::dict& given) {
    convert::ImportOptions options{
        .key = optional_text(given["key"]),
        .histories = optional_in(given, "histories"),
        .dataset = text_of(given["dataset"]),
        .force = py::bool_(given["force"]),
        .memory_bytes = optional_in(given, "memory_bytes").value_or(Query{}.memory_bytes),
        .units = text_map(given["units"]),
        .compression = parse_compression(text_of(given["compression"])),
        .precision = precision_in(given),
        .batch_field = optional_text(given["batch_field"]),
    };
    return outcome_tuple([&](Progress progress) {
        options.progress = std::move(progress);
        return convert::import_file(in, out, options);
    });
}

py::tuple export_tuple(const std::string& in, const std::string& out, const py::dict& given) {
    const ReadOptions reading{py::bool_(given["salvage"]) ? OnDamage::skip : OnDamage::raise};
    const std::optional<std::string> table = optional_text(given["table"]);
    convert::ExportOptions options{
        .query = query_of(given["query"]),
        .fields = texts_of(given["fields"]),
        .dataset = text_of(given["dataset"]),
        .mapping = text_map(given["mapping"]),
        .force = py::bool_(given["force"]),
        .as = static_cast<convert::ExportAs>(unsigned_in(given, "as_")),
    };
    return outcome_tuple([&](Progress progress) {
        options.progress = std::move(progress);
        const Reader log(in, reading);
        convert::Outcome done = export_file(table ? log.table(*table) : log, out, options);
        note_state(log, done.notes);
        return done;
    });
}

}  // namespace

}  // namespace hlog::python

PYBIND11_MODULE(_convert, module) {
    pybind11::register_local_exception_translator(hlog::python::raise_in_python);
    module.def("import_file", &hlog::python::import_tuple);
    module.def("export_file", &hlog::python::export_tuple);
}
