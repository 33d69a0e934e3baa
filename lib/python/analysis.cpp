#include <cmath>
#include <filesystem>

#include <hlog/diff.hpp>
#include <hlog/merge.hpp>
#include <hlog/statistics.hpp>

#include "python/arguments.hpp"
#include "python/bindings.hpp"
#include "python/interrupts.hpp"

namespace hlog::python {

namespace {

py::tuple sum_tuple(const Tally& tally) {
    return py::make_tuple(tally.records, tally.sum, tally.per_history.value_or(NAN),
                          tally.standard_error.value_or(NAN));
}

std::optional<Column> weight_column(const Reader& reader, py::handle name) {
    return name.is_none() ? std::nullopt : std::optional(reader.schema().column(text_of(name)));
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
    const auto weight = weight_column(reader, given["weight"]);
    const Histogram found =
        interruptible([&] { return histogram(reader, column, binning, weight, query); });
    py::list edges;
    for (const double edge : found.edges) {
        edges.append(edge);
    }
    py::list rows;
    for (const Tally& bin : found.bins) {
        rows.append(sum_tuple(bin));
    }
    const auto repeats = found.sample.batch_with_repeats;
    return py::make_tuple(edges, rows, found.below.records, found.above.records, found.nans.records,
                          repeats ? py::cast(*repeats) : py::none());
}

/// The records, the histories, the sum of the weights, the arguments of `hlog.ColumnStatistics` by
/// column, and a batch that repeats IDs or None. Without `fields`, it takes all that are numbers.
py::tuple statistics_tuple(const Reader& reader, const py::list& fields, py::handle weight_name,
                           const Query& query, py::handle threads) {
    std::vector<Column> columns;
    for (const std::string& name : texts_of(fields)) {
        const std::vector<Column> more = reader.schema().columns(name);
        columns.insert(columns.end(), more.begin(), more.end());
    }
    if (fields.empty()) {
        columns = reader.schema().columns();
        std::erase_if(columns, [](const Column& each) { return each.field->type == Type::text; });
    }
    const auto weight = weight_column(reader, weight_name);
    const std::size_t count = unsigned_of(threads, "threads");
    const Statistics found =
        interruptible([&] { return statistics(reader, columns, weight, query, count); });
    py::dict by_name;
    for (const ColumnStatistics& each : found.columns) {
        by_name[to_python(each.column.name)] =
            sum_tuple(each.tally) + bounds_tuple(each.bounds) +
            py::make_tuple(each.mean.value_or(NAN), each.deviation.value_or(NAN), each.nans,
                           each.infinities);
    }
    return py::make_tuple(found.sample.records, to_python(found.sample.histories),
                          sum_tuple(found.sample.weight), by_name,
                          to_python(found.sample.batch_with_repeats));
}

/// As the arguments of `hlog.HistoryDifference`.
py::tuple difference_tuple(const HistoryDifference& history) {
    py::list values;
    for (const ValueDifference& value : history.values) {
        values.append(py::make_tuple(value.record, to_python(value.columns[0]->name),
                                     value_object(value.values[0]), value_object(value.values[1])));
    }
    return py::make_tuple(history.batch, to_python(history.id), history.row,
                          py::make_tuple(history.records[0], history.records[1]), values,
                          to_python(history.table));
}

/// As the arguments of `hlog.Diff`, with the first `most` histories that differ.
py::tuple diff_tuple(const Reader& first, const Reader& second, const Query& query,
                     const py::dict& given) {
    const DiffOptions options{py::float_(given["rtol"]), texts_of(given["fields"]), query};
    const py::list differences;
    std::uint64_t room = unsigned_in(given, "most");
    const DiffVisitor keep = [&](const HistoryDifference& history) {
        if (room != 0) {
            --room;
            const py::gil_scoped_acquire held;
            differences.attr("append")(difference_tuple(history));
        }
    };
    const Diff found = interruptible([&] { return diff(first, second, options, keep); });
    py::dict columns;
    for (const ColumnDifference& column : found.columns) {
        columns[to_python(column.name)] =
            py::make_tuple(column.values, column.largest_relative.value_or(NAN));
    }
    return py::make_tuple(
        found.same(), found.schema ? py::object(to_python(*found.schema)) : py::none(),
        py::make_tuple(found.records[0], found.records[1]),
        py::make_tuple(to_python(found.histories[0]), to_python(found.histories[1])), found.equal,
        found.changed, py::make_tuple(found.only_in[0], found.only_in[1]), columns, differences);
}

std::optional<Compression> compression_in(const py::dict& given) {
    return given["compression"].is_none()
               ? std::nullopt
               : std::optional(parse_compression(text_of(given["compression"])));
}

/// The records, the histories and the notes, which include all else that the user should know.
py::tuple rewritten_tuple(Rewritten done) {
    for (const Reader& input : done.inputs) {
        note_state(input, done.notes);
    }
    for (const std::string& name : done.differing_attributes) {
        done.notes.push_back("the inputs differ in the attribute '" + name + "'");
    }
    return py::make_tuple(done.counts.records, to_python(done.counts.histories),
                          text_list(done.notes));
}

py::tuple filter_tuple(const std::string& input, const std::string& output, const Query& query,
                       const py::dict& given) {
    const FilterOptions options{
        .fields = texts_of(given["fields"]),
        .force = py::bool_(given["force"]),
        .salvage = py::bool_(given["salvage"]),
        .compression = compression_in(given),
        .precision = precision_in(given),
        .table = text_of(given["table"]),
    };
    return rewritten_tuple(interruptible([&] { return filter(input, output, query, options); }));
}

py::tuple merge_tuple(const py::list& names, const std::string& output, const py::dict& given) {
    std::vector<std::filesystem::path> inputs;
    for (const py::handle name : names) {
        inputs.emplace_back(name.cast<std::string>());
    }
    const MergeOptions options{
        .ordered = py::bool_(given["ordered"]),
        .renumber = py::bool_(given["renumber"]),
        .allow_same_seed = py::bool_(given["allow_same_seed"]),
        .force = py::bool_(given["force"]),
        .salvage = py::bool_(given["salvage"]),
        .memory_bytes = optional_in(given, "memory_bytes").value_or(Query{}.memory_bytes),
        .allow_overlap = py::bool_(given["allow_overlap"]),
        .compression = compression_in(given),
        .precision = precision_in(given),
    };
    return rewritten_tuple(interruptible([&] { return merge(inputs, output, options); }));
}

}  // namespace

void bind_analysis(py::module_& module) {
    module.def("histogram", &histogram_tuple);
    module.def("statistics", &statistics_tuple);
    module.def("diff", &diff_tuple);
    module.def("filter", &filter_tuple);
    module.def("merge", &merge_tuple);
}

}  // namespace hlog::python
