/// --hist and --total.

#include <algorithm>
#include <cmath>

#include "common/text.hpp"
#include "hlogdump/binned.hpp"
#include "hlogdump/commands.hpp"
#include "hlogdump/figure.hpp"
#include "hlogdump/json.hpp"
#include "hlogdump/table.hpp"
#include "hlogdump/tallies.hpp"

namespace hlog::dump {

namespace {

using tool::cell_of;
using tool::terminal_safe;

/// The fewest digits, 4 at least, that tell each edge from the next.
int edge_digits(const std::vector<double>& edges) {
    int digits = 4;
    for (std::size_t at = 1; at < edges.size(); ++at) {
        const double size = std::max(std::abs(edges[at - 1]), std::abs(edges[at]));
        while (digits < 17 && size / (edges[at] - edges[at - 1]) > std::pow(10, digits - 2)) {
            ++digits;
        }
    }
    return digits;
}

std::string bar_of(const Scale& scale, double value, double length) {
    const double zero = std::round(scale.fraction(0) * length);
    const double tip = scale.fraction(value) * length;
    const auto marks = static_cast<std::size_t>(std::round(std::abs(tip - zero)));
    if (value == 0) {
        return "";
    }
    return std::string(static_cast<std::size_t>(std::min(zero, std::round(tip))), ' ') +
           (marks == 0 ? "." : std::string(marks, '#'));
}

std::vector<Heading> bin_headings(const Binned& result) {
    std::vector<Heading> headings;
    for (const BinnedAxis& axis : result.axes) {
        const std::string name = tool::shortened(terminal_safe(axis.quantity.text), 16);
        const bool alone = result.axes.size() == 1;
        if (axis.names.empty()) {
            headings.insert(headings.end(), {{alone ? "from" : name + " from"}, {"to"}});
        } else {
            headings.push_back({alone ? "value" : name});
        }
    }
    const char* const value = result.tally.sample().weight.per_history ? "per history" : "sum";
    headings.insert(headings.end(), {{result.tally.counts_histories() ? "histories" : "records"},
                                     {result.scaled() ? "scaled" : value},
                                     {"std. error"},
                                     {"", "", true}});
    return headings;
}

/// A line for each bin; with one axis, a bar too.
void print_bins(const Binned& result, bool log_y, tool::Output& out) {
    const bool with_bars = result.axes.size() == 1;
    const Scale scale = with_bars ? scale_of_bars(estimates_of(result), log_y) : Scale{};
    const auto length =
        static_cast<double>(std::clamp<std::size_t>(terminal_width().value_or(100), 70, 120) - 60);
    std::vector<int> digits;
    digits.reserve(result.axes.size());
    for (const BinnedAxis& axis : result.axes) {
        digits.push_back(edge_digits(axis.edges));
    }
    Table table(out, bin_headings(result));
    for (std::size_t index = 0; index < result.tally.size(); ++index) {
        std::vector<std::string> row;
        for (std::size_t at = 0; at < result.axes.size(); ++at) {
            const BinnedAxis& axis = result.axes[at];
            const std::size_t bin = result.place(index, at);
            if (axis.names.empty()) {
                row.push_back(fmt::format("{:.{}g}", axis.edges[bin], digits[at]));
                row.push_back(fmt::format("{:.{}g}", axis.edges[bin + 1], digits[at]));
            } else {
                row.push_back(axis.names[bin]);
            }
        }
        if (std::ranges::find(row, "") != row.end()) {
            continue;
        }
        const Estimate estimate = result.estimate(index);
        row.insert(row.end(), {std::to_string(result.tally.bin(index).records),
                               display(cell_of(estimate.value)), error_text(estimate.error),
                               with_bars ? bar_of(scale, estimate.value.value_or(0), length) : ""});
        table.write(std::vector<Cell>(row.begin(), row.end()));
    }
    table.flush();
}

void print_tally(const Binned& result, const Request& request, tool::Output& out) {
    std::string axes;
    for (const BinnedAxis& axis : result.axes) {
        axes += (axes.empty() ? "" : " by ") + axis.quantity.label();
    }
    out.print("{}{}{}{}\n{}{}\n", axes, axes.empty() ? "" : ": ", result.value_label(),
              request.plot.log_y ? ", bars logarithmic" : "", result.counts(),
              where_clause(request));
    print_notes(result.notes(), out);
    if (result.tally.size() == 0) {
        out.print("No values to bin.\n");
        return;
    }
    out.print("\n");
    print_bins(result, request.plot.log_y, out);
}

void write_bin_rows(const std::vector<Binned>& results, Format format, tool::Output& out) {
    const Binned& first = results[0];
    std::vector<Heading> headings(results.size() > 1 ? 1 : 0, {"file"});
    for (std::size_t at = 1; at <= first.axes.size(); ++at) {
        const std::string number = first.axes.size() == 1 ? "" : fmt::format("_{}", at);
        headings.insert(headings.end(), {{"low" + number}, {"high" + number}});
    }
    headings.insert(headings.end(), {{"records"}, {"sum"}, {"per_history"}, {"standard_error"}});
    if (first.scaled()) {
        headings.insert(headings.end(), {{"divisor"}, {"scaled"}, {"scaled_error"}});
    }
    const auto writer = make_row_writer(format, out, headings);
    for (const Binned& result : results) {
        for (std::size_t index = 0; index < result.tally.size(); ++index) {
            std::vector<Cell> row(results.size() > 1 ? 1 : 0, result.reader.path());
            for (std::size_t at = 0; at < result.axes.size(); ++at) {
                const double* const edge = &result.axes[at].edges[result.place(index, at)];
                row.insert(row.end(), {edge[0], edge[1]});
            }
            const Tally bin = result.tally.bin(index);
            const Estimate estimate = result.estimate(index);
            row.insert(row.end(), {bin.records, bin.sum, cell_of(bin.per_history),
                                   cell_of(bin.standard_error), cell_of(result.divisor(index)),
                                   cell_of(estimate.value), cell_of(estimate.error)});
            writer->write(std::span(row).first(headings.size()));
        }
        for (const std::string& line : result.outside()) {
            tool::notice(result.reader.path() + ": " + line);
        }
    }
}

}  // namespace

tool::ExitCode show_histogram(const Reader& reader, const Request& request, tool::Output& out) {
    std::vector<Reader> readers{reader};
    for (const std::string& file : std::span(request.files).subspan(1)) {
        readers.push_back(request.selection.of(tool::open_skipping_damage(file)));
    }
    if (request.plot.svg) {
        check_svg_destination(*request.plot.svg);
    }
    const std::vector<Binned> results = tally_logs(readers, request);
    if (request.plot.svg) {
        write_svg(plot_of(results, request), *request.plot.svg);
    }
    if (request.json) {
        write_json(results, out);
    } else if (const Format format = request.format.value_or(Format::table);
               format != Format::table) {
        write_bin_rows(results, format, out);
    } else {
        for (const Binned& result : results) {
            if (results.size() > 1) {
                out.print("{}{}\n", &result == results.data() ? "" : "\n",
                          terminal_safe(result.reader.path()));
            }
            print_tally(result, request, out);
        }
    }
    out.flush();
    tool::ExitCode code = tool::exit_ok;
    for (const Reader& other : std::span(readers).subspan(1)) {
        code = std::max(code, tool::report_state(other));
    }
    return code;
}

}  // namespace hlog::dump
