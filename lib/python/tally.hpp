#pragma once

#include <pybind11/pybind11.h>

namespace hlog::python {

void bind_tally(pybind11::module_& module);

}  // namespace hlog::python
