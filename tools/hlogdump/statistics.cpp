/// --stats.

#include "common/text.hpp"
#include "hlogdump/commands.hpp"
#include "hlogdump/json.hpp"
#include "hlogdump/labels.hpp"
#include "hlogdump/table.hpp"
#include "hlogdump/tallies.hpp"

namespace hlog::dump {

namespace {

using tool::cell_of;
using tool::counted;
using tool::terminal_safe;

void write_statistics_rows(const Statistics& result, Format format, tool::Output& out) {
    const auto writer = make_row_writer(format, out,
                                        {{"column"},
                                         {"unit"},
                                         {"min"},
                                         {"max"},
                                         {"sum"},
                                         {"mean"},
                                         {"deviation"},
                                         {"per_history"},
                                         {"standard_error"},
                                         {"records"},
                                         {"nans"},
                                         {"infinities"}});
    for (const ColumnStatistics& row : result.columns) {
        const auto [min, max] = cells_of(row.bounds);
        writer->write(std::vector<Cell>{
            row.column.name, row.column.field->unit, min, max, row.tally.sum, cell_of(row.mean),
            cell_of(row.deviation), cell_of(row.tally.per_history),
            cell_of(row.tally.standard_error), row.tally.records, row.nans, row.infinities});
    }
}

void print_statistics(const Reader& reader, const Statistics& result,
                      const std::optional<Column>& weight, tool::Output& out) {
    const Tally& total = result.sample.weight;
    out.print("{}\n", describe_counts(result.sample.records, result.sample.histories));
    if (weight) {
        out.print("weighted by {}, which adds up to {:.15g}\n", name_and_unit(*weight), total.sum);
    }
    if (total.per_history) {
        out.print("{} per history: {}{}\n", weight ? "weight" : "records",
                  display(*total.per_history),
                  total.standard_error ? " +- " + error_text(total.standard_error) : "");
    }
    out.print("\n");
    std::vector<std::string> notes = caveats(reader, result.sample);
    if (const std::uint64_t left_out = result.sample.records - result.sample.weight.records;
        left_out > 0) {
        notes.push_back(left_out_for_weight(tool::counted(left_out, "record")));
    }
    Table table(out, {{"column", "", true},
                      {"unit", "", true},
                      {"min"},
                      {"max"},
                      {"sum"},
                      {"mean"},
                      {"deviation"},
                      {"sum/history"},
                      {"std. error"}});
    for (const ColumnStatistics& row : result.columns) {
        const auto [min, max] = cells_of(row.bounds);
        table.write({row.column.name, row.column.field->unit, min, max, row.tally.sum,
                     cell_of(row.mean), cell_of(row.deviation), cell_of(row.tally.per_history),
                     error_text(row.tally.standard_error)});
        if (row.nans + row.infinities > 0) {
            notes.push_back(fmt::format("Left out of the sums of {}: {} and {}.",
                                        terminal_safe(row.column.name), counted(row.nans, "NaN"),
                                        counted(row.infinities, "infinity", "infinities")));
        }
    }
    table.finish();
    print_notes(notes, out);
}

}  // namespace

tool::ExitCode show_statistics(const Reader& reader, const Request& request, tool::Output& out) {
    std::vector<Column> columns = request.selection.columns(reader.schema());
    if (!request.selection.fields) {
        std::erase_if(columns,
                      [](const Column& column) { return column.field->type == Type::text; });
    }
    const std::optional<Column> weight =
        request.weight ? std::optional(reader.schema().column(*request.weight)) : std::nullopt;
    const Statistics result =
        statistics(reader, columns, weight, request.selection.query, request.threads);
    warn_of_repeats(reader, result.sample);
    if (request.json) {
        out.buffer() += to_json(result);
    } else if (const Format format = request.format.value_or(Format::table);
               format != Format::table) {
        write_statistics_rows(result, format, out);
    } else {
        print_statistics(reader, result, weight, out);
    }
    return tool::exit_ok;
}

}  // namespace hlog::dump
