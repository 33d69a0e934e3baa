/// --hist.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "common/text.hpp"
#include "hlogdump/commands.hpp"
#include "hlogdump/json.hpp"
#include "hlogdump/labels.hpp"
#include "hlogdump/plot.hpp"
#include "hlogdump/table.hpp"
#include "hlogdump/tallies.hpp"

namespace hlog::dump {

namespace {

using tool::cell_of;
using tool::counted;
using tool::terminal_safe;

/// From 0, or from the decade below the least bar, to a little above the greatest.
Axis value_axis(const std::vector<Plot::Bar>& bars, bool logarithmic) {
    double low = logarithmic ? DBL_MAX : 0;
    double high = 0;
    for (const Plot::Bar& bar : bars) {
        const double error = bar.error.value_or(0);
        if (std::isfinite(std::abs(bar.value) + error) && (!logarithmic || bar.value > 0)) {
            low = std::min(low, logarithmic ? bar.value : bar.value - error);
            high = std::max(high, bar.value + error);
        }
    }
    if (low > high || (low == 0 && high == 0)) {
        return {.low = logarithmic ? 0.1 : 0, .high = 1, .logarithmic = logarithmic};
    }
    low = logarithmic ? std::max(std::pow(10, std::floor(std::log10(low / 2))), DBL_TRUE_MIN)
                      : std::max(low * 1.05, -DBL_MAX);
    return {low, std::min(high * (logarithmic ? 1.5 : 1.05), DBL_MAX), logarithmic};
}

/// The name of the integer that a bin from n - 0.5 to n + 0.5 holds.
std::optional<std::string> bin_name(const Field& field, double low, double high,
                                    tool::Namer& namer) {
    const double middle = low + 0.5;
    if (is_float(field.type) || high - low != 1 || middle - std::floor(low) != 1 ||
        (middle < 0 && !is_signed(field.type))) {
        return std::nullopt;
    }
    return display(namer(field, is_signed(field.type) ? Value(static_cast<std::int64_t>(middle))
                                                      : Value(static_cast<std::uint64_t>(middle))));
}

Plot plot_of(const Reader& reader, const Request& request, const Histogram& result,
             const Column& column, const std::optional<Column>& weight) {
    const Sample& sample = result.sample;
    Plot plot{.title = terminal_safe(column.name + " in " + reader.path()),
              .notes = {describe_counts(sample.records, sample.histories)}};
    if (const std::string& where = request.selection.query.where; !where.empty()) {
        plot.notes[0] += ", where " + terminal_safe(where);
    }
    tool::Namer namer;
    const Binning& binning = request.binning;
    const bool default_bins = !binning.bins && !binning.limits && !binning.logarithmic;
    for (std::size_t bin = 0; bin < result.bins.size(); ++bin) {
        const Tally& tally = result.bins[bin];
        const double low = result.edges[bin];
        const double high = result.edges[bin + 1];
        plot.bars.push_back({low, high, tally.per_history.value_or(tally.sum), tally.standard_error,
                             default_bins && tally.records > 0
                                 ? bin_name(*column.field, low, high, namer)
                                 : std::nullopt});
    }
    if (!result.edges.empty()) {
        plot.x = {result.edges.front(), result.edges.back(), binning.logarithmic};
    }
    plot.x.label = name_and_unit(column);
    plot.y = value_axis(plot.bars, request.log_y);
    plot.y.label = (weight ? name_and_unit(*weight) : "records") +
                   (sample.weight.per_history ? " per history" : "") + " in each bin";

    for (std::string& caveat : caveats(reader, sample)) {
        plot.notes.push_back(std::move(caveat));
    }
    if (result.below.records + result.above.records + result.nans.records > 0) {
        plot.notes.push_back(fmt::format(
            "Outside the bins: {} below, {} above, {}.", counted(result.below.records, "record"),
            tool::with_commas(result.above.records), counted(result.nans.records, "NaN")));
    }
    return plot;
}

/// The fewest digits, 4 at least, that tell each edge from the next.
int edge_digits(const std::vector<Plot::Bar>& bars) {
    int digits = 4;
    for (const Plot::Bar& bar : bars) {
        const double size = std::max(std::abs(bar.low), std::abs(bar.high));
        while (digits < 17 && size / (bar.high - bar.low) > std::pow(10, digits - 2)) {
            ++digits;
        }
    }
    return digits;
}

void print_plot(const Plot& plot, const Histogram& result, tool::Output& out) {
    out.print("{}: {}{}\n", plot.x.label, plot.y.label,
              plot.y.logarithmic ? ", bars logarithmic" : "");
    print_notes(plot.notes, out);
    if (plot.bars.empty()) {
        out.print("No values to bin.\n");
        return;
    }
    out.print("\n");
    const bool named = plot.bars[0].name.has_value();  // Default bins start at a record.
    std::vector<Heading> headings{
        {"from"},       {named ? "value" : "to"},
        {"records"},    {result.sample.weight.per_history ? "per history" : "sum"},
        {"std. error"}, {"", "", true}};
    headings.erase(headings.begin(), headings.begin() + (named ? 1 : 0));
    Table table(out, headings);
    const auto length =
        static_cast<double>(std::clamp<std::size_t>(terminal_width().value_or(100), 70, 120) - 60);
    const int digits = edge_digits(plot.bars);
    for (std::size_t bin = 0; bin < plot.bars.size(); ++bin) {
        const Plot::Bar& bar = plot.bars[bin];
        if (named && !bar.name) {
            continue;
        }
        const double zero = std::round(plot.y.fraction(0) * length);
        const double tip = plot.y.fraction(bar.value) * length;
        const auto marks = static_cast<std::size_t>(std::round(std::abs(tip - zero)));
        const std::string drawn =
            std::string(static_cast<std::size_t>(std::min(zero, std::round(tip))), ' ') +
            (marks == 0 && bar.value != 0 ? "." : std::string(marks, '#'));
        const std::string from = fmt::format("{:.{}g}", bar.low, digits);
        const std::string to = bar.name.value_or(fmt::format("{:.{}g}", bar.high, digits));
        const std::string error = error_text(bar.error);
        const Cell cells[] = {
            from,      to,    result.bins[bin].records,
            bar.value, error, std::string_view(drawn).substr(0, drawn.find_last_not_of(' ') + 1)};
        table.write(std::span(cells).last(headings.size()));
    }
    table.flush();
}

void write_bin_rows(const Histogram& result, Format format, tool::Output& out) {
    const auto writer = make_row_writer(
        format, out,
        {{"low"}, {"high"}, {"records"}, {"sum"}, {"per_history"}, {"standard_error"}});
    for (std::size_t bin = 0; bin < result.bins.size(); ++bin) {
        const Tally& tally = result.bins[bin];
        writer->write(std::vector<Cell>{result.edges[bin], result.edges[bin + 1], tally.records,
                                        tally.sum, cell_of(tally.per_history),
                                        cell_of(tally.standard_error)});
    }
}

}  // namespace

tool::ExitCode show_histogram(const Reader& reader, const Request& request, tool::Output& out) {
    if (request.svg) {
        check_svg_destination(*request.svg);
    }
    const Column column = reader.schema().column(request.hist);
    const std::optional<Column> weight = weight_of(reader, request);
    const Histogram result =
        histogram(reader, column, request.binning, weight, request.selection.query);
    warn_of_repeats(reader, result.sample);
    const Plot plot = plot_of(reader, request, result, column, weight);
    if (request.svg) {
        write_svg(plot, *request.svg);
    }
    if (request.json) {
        out.buffer() += to_json(result, column);
    } else if (const Format format = request.format.value_or(Format::table);
               format != Format::table) {
        write_bin_rows(result, format, out);
    } else {
        print_plot(plot, result, out);
    }
    return tool::exit_ok;
}

}  // namespace hlog::dump
