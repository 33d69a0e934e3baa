/// `hlog._hlog`: the few calls that the Python package is built on. _hlog.pyi lists them.

#include <hlog/schema.hpp>

#include "python/arguments.hpp"
#include "python/bindings.hpp"
#include "python/tally.hpp"

namespace hlog::python {

namespace {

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

}  // namespace

}  // namespace hlog::python

PYBIND11_MODULE(_hlog, module) {
    module.attr("version") = HLOG_VERSION;
    pybind11::register_local_exception_translator(hlog::python::raise_in_python);
    hlog::python::bind_schema(module);
    hlog::python::bind_writer(module);
    hlog::python::bind_reader(module);
    hlog::python::bind_analysis(module);
    hlog::python::bind_tally(module);
    hlog::python::bind_arrow_stream(module);
}
