#include "python/tally.hpp"

#include <cmath>
#include <cstring>

#include <hlog/tally.hpp>

#include "python/interrupts.hpp"
#include "python/values.hpp"

namespace hlog::python {

namespace {

/// A `Tally` as `_tally.py` lays it out for NumPy.
struct TallyRow {
    std::uint64_t records;
    double sum;
    double per_history;
    double standard_error;
};

/// `given` has the expression, the number of bins, the limits, whether they are logarithmic, and
/// the edges as the bytes of doubles. Any of the number, the limits and the edges may be None.
Axis axis_of(const py::tuple& given) {
    Axis axis{text_of(given[0]), {.logarithmic = py::bool_(given[3])}};
    if (!given[1].is_none()) {
        axis.binning.bins = unsigned_of(given[1], "bins");
    }
    if (!given[2].is_none()) {
        const py::tuple limits = given[2];
        axis.binning.limits = {py::float_(limits[0]), py::float_(limits[1])};
    }
    if (!given[4].is_none()) {
        const Bytes edges = bytes_of(given[4]);
        axis.binning.edges.resize(edges.size() / sizeof(double));
        std::memcpy(axis.binning.edges.data(), edges.data(), edges.size());
    }
    return axis;
}

BinnedTally run_tally(const Reader& reader, const py::list& given_axes, const py::dict& given,
                      const Query& query) {
    std::vector<Axis> axes;
    for (const py::handle axis : given_axes) {
        axes.push_back(axis_of(axis.cast<py::tuple>()));
    }
    const TallyOptions options{text_of(given["weight"]), query,
                               static_cast<ErrorsOver>(unsigned_of(given["errors"], "errors")),
                               unsigned_of(given["threads"], "threads"),
                               unsigned_of(given["memory_limit"], "memory_limit")};
    return interruptible([&] { return tally(reader, std::move(axes), options); });
}

/// The bins; the total and the outside; and what is below, above and NaN for each axis.
py::bytearray tally_rows(const BinnedTally& found) {
    const std::size_t axes = found.axes().size();
    py::bytearray rows(nullptr, (found.size() + 2 + 3 * axes) * sizeof(TallyRow));
    char* at = PyByteArray_AS_STRING(rows.ptr());
    const auto put = [&at](const Tally& one) {
        const TallyRow row{one.records, one.sum, one.per_history.value_or(NAN),
                           one.standard_error.value_or(NAN)};
        std::memcpy(at, &row, sizeof row);
        at += sizeof row;
    };
    for (std::size_t bin = 0, bins = found.size(); bin < bins; ++bin) {
        put(found.bin(bin));
    }
    put(found.sample().weight);
    put(found.outside());
    for (std::size_t axis = 0; axis < axes; ++axis) {
        put(found.below(axis));
        put(found.above(axis));
        put(found.nans(axis));
    }
    return rows;
}

py::dict describe_tally(const BinnedTally& found) {
    py::list axes;
    for (const Axis& axis : found.axes()) {
        const std::vector<double>& edges = axis.binning.edges;
        axes.append(py::make_tuple(
            to_python(axis.expression),
            py::bytes(reinterpret_cast<const char*>(edges.data()), edges.size() * sizeof(double))));
    }
    const Sample sample = found.sample();
    return py::dict(py::arg("axes") = axes, py::arg("weight") = to_python(found.weight()),
                    py::arg("errors") = static_cast<int>(found.errors()),
                    py::arg("counts_histories") = found.counts_histories(),
                    py::arg("selected") = sample.records,
                    py::arg("histories") = to_python(sample.histories),
                    py::arg("batch_with_repeats") = to_python(sample.batch_with_repeats));
}

}  // namespace

void bind_tally(py::module_& module) {
    py::class_<BinnedTally>(module, "Tally")
        .def(py::init(
            [](const py::bytes& bytes) { return BinnedTally::from_bytes(bytes_of(bytes)); }))
        .def("to_bytes", [](const BinnedTally& found) { return to_python(found.to_bytes()); })
        .def("plus", [](const BinnedTally& a, const BinnedTally& b) { return a + b; })
        .def("rows", &tally_rows)
        .def("describe", &describe_tally);
    module.def("tally", &run_tally);
}

}  // namespace hlog::python
