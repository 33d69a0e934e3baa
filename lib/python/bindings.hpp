#pragma once

#include <pybind11/pybind11.h>

namespace hlog::python {

void bind_writer(pybind11::module_& module);
void bind_reader(pybind11::module_& module);
void bind_analysis(pybind11::module_& module);
void bind_arrow_stream(pybind11::module_& module);

}  // namespace hlog::python
