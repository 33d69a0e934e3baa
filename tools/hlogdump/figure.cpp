#include "hlogdump/figure.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/ranges.h>

#include "common/text.hpp"

namespace hlog::dump {

namespace {

using tool::terminal_safe;

/// With the names that any of the logs gives its bins.
Scale scale_of_axis(const std::vector<Binned>& results, std::size_t at) {
    const BinnedAxis& axis = results[0].axes[at];
    std::vector<double> edges = axis.edges;
    if (axis.scaling != Scaling::none && axis.bins() > 1) {  // An endless bin has nothing to show.
        const bool from_zero = axis.scaling == Scaling::lethargy && edges[0] == 0;
        edges.front() = from_zero || std::isinf(edges.front()) ? edges[1] : edges.front();
        edges.back() = std::isinf(edges.back()) ? edges[axis.bins() - 1] : edges.back();
    }
    Scale scale = scale_of_bins(std::move(edges), axis.logarithmic);
    scale.label = axis.quantity.label();
    scale.names = axis.names;
    for (const Binned& result : results) {
        const std::vector<std::string>& names = result.axes[at].names;
        for (std::size_t bin = 0; bin < std::min(names.size(), scale.names.size()); ++bin) {
            scale.names[bin] = scale.names[bin].empty() ? names[bin] : scale.names[bin];
        }
    }
    return scale;
}

/// Closes the gaps between the values of an enum, if their names then fit. Bins that are `stride`
/// apart in a series are neighbours on `scale`.
void close_gaps(Plot& plot, Scale& scale, const BinnedAxis& axis, std::size_t stride) {
    constexpr double fewest_letters_across = 45;
    const std::optional<Column>& column = axis.quantity.column;
    std::vector<std::string> names = scale.names;
    if (!column || column->field->enumerators.empty() || std::erase(names, "") == 0 ||
        names.empty()) {
        return;
    }
    Scale closed{-0.5, static_cast<double>(names.size()) - 0.5, false, scale.label, {-0.5}, names};
    while (closed.edges.back() < closed.high) {
        closed.edges.push_back(closed.edges.back() + 1);
    }
    if (name_ticks(closed, fewest_letters_across, false).empty()) {
        return;
    }
    for (Plot::Series& series : plot.series) {
        const std::vector<Estimate> all = std::exchange(series.bins, {});
        for (std::size_t index = 0; index < all.size(); ++index) {
            if (!scale.names[index / stride % scale.names.size()].empty()) {
                series.bins.push_back(all[index]);
            }
        }
    }
    scale = std::move(closed);
}

/// Applies --value-range, and notes the bins that `values` cannot show.
void fit_values(Plot& plot, Scale& values, const std::vector<Estimate>& all,
                const PlotRequest& asked) {
    if (asked.values) {
        values.low = asked.values->low;
        values.high = asked.values->high;
    }
    const auto beyond = std::ranges::count_if(all, [&](const Estimate& bin) {
        const double value = bin.value.value_or(0);
        return value != 0 && (value < values.low || value > values.high);
    });
    if (beyond > 0) {
        plot.notes.push_back(fmt::format("Off the scale: {}{}.", tool::counted(beyond, "bin"),
                                         values.logarithmic && !asked.values ? " below 0" : ""));
    }
}

/// Refuses to draw sums beside means, since their heights would seem to compare.
void check_same_values(const std::vector<Binned>& results) {
    const auto is_mean = [](const Binned& result) {
        return result.tally.sample().weight.per_history.has_value();
    };
    const auto sum = std::ranges::find_if_not(results, is_mean);
    if (sum != results.end() && std::ranges::any_of(results, is_mean)) {
        tool::refuse(sum->reader.path() +
                     " has no count of histories to divide by, so it cannot share a plot with logs "
                     "that have one");
    }
}

/// A note that holds for all logs is given once.
std::vector<std::string> overlay_notes(const std::vector<Binned>& results, const Plot& plot,
                                       const std::string& where) {
    std::vector<std::vector<std::string>> own;
    for (const Binned& result : results) {
        own.push_back(result.notes());
        own.back().insert(own.back().begin(), result.counts() + where + ".");
    }
    std::vector<std::string> notes;
    for (const std::string& note : std::vector(own[0])) {
        if (std::ranges::all_of(own,
                                [&](auto& lines) { return std::ranges::count(lines, note); })) {
            notes.push_back("Each log: " + note);
            std::ranges::for_each(own, [&](auto& lines) { std::erase(lines, note); });
        }
    }
    for (std::size_t at = 0; at < own.size(); ++at) {
        if (!own[at].empty()) {
            notes.push_back(fmt::format("{}: {}", tool::shortened(plot.series[at].name, 83),
                                        fmt::join(own[at], " ")));
        }
    }
    return notes;
}

void make_map(const std::vector<Binned>& results, Plot& plot, bool log_z) {
    const std::vector<BinnedAxis>& axes = results[0].axes;
    plot.y = scale_of_axis(results, 1);
    close_gaps(plot, plot.y, axes[1], 1);
    plot.colours = scale_of_colours(plot.series[0].bins, log_z);
    plot.colours->label = results[0].value_label();
    plot.to_scale = !axes[0].quantity.unit.empty() &&
                    axes[0].quantity.unit == axes[1].quantity.unit && !plot.x.logarithmic &&
                    !plot.y.logarithmic;
    if (std::ranges::any_of(plot.series[0].bins, &Estimate::empty)) {
        plot.notes.emplace_back("Empty bins are white.");
    }
}

}  // namespace

std::vector<Estimate> estimates_of(const Binned& result) {
    std::vector<Estimate> estimates(result.tally.size());
    for (std::size_t index = 0; index < estimates.size(); ++index) {
        estimates[index] = result.estimate(index);
    }
    return estimates;
}

std::string where_clause(const Request& request) {
    const std::string& where = request.selection.query.where;
    return where.empty() ? "" : ", where " + terminal_safe(where);
}

Plot plot_of(const std::vector<Binned>& results, const Request& request) {
    check_same_values(results);
    const PlotRequest& asked = request.plot;
    const Binned& first = results[0];
    const bool is_map = first.axes.size() == 2;
    const bool overlay = results.size() > 1;
    Plot plot{
        .title = terminal_safe(asked.title.value_or(
            first.axes[0].quantity.text + (is_map ? " by " + first.axes[1].quantity.text : "") +
            " in " + (overlay ? tool::counted(results.size(), "log") : first.reader.path()))),
        .x = scale_of_axis(results, 0)};
    std::vector<Estimate> all;
    for (std::size_t at = 0; at < results.size(); ++at) {
        const std::string unnamed = overlay ? results[at].reader.path() : "";
        plot.series.push_back({terminal_safe(asked.legend.empty() ? unnamed : asked.legend[at]),
                               estimates_of(results[at])});
        all.insert(all.end(), plot.series[at].bins.begin(), plot.series[at].bins.end());
    }
    if (overlay) {
        plot.notes = overlay_notes(results, plot, where_clause(request));
    } else {
        plot.notes = first.notes();
        plot.notes.insert(plot.notes.begin(), first.counts() + where_clause(request));
    }
    close_gaps(plot, plot.x, first.axes[0], is_map ? first.axes[1].bins() : 1);
    if (is_map) {
        make_map(results, plot, asked.log_z);
    } else {
        plot.y = scale_of_bars(all, asked.log_y);
        plot.y.label = first.value_label();
    }
    fit_values(plot, plot.colours ? *plot.colours : plot.y, all, asked);
    if (all.empty()) {
        plot.notes.emplace_back("No values to bin.");
    }
    plot.x.label = asked.x_label ? terminal_safe(*asked.x_label) : plot.x.label;
    plot.y.label = asked.y_label ? terminal_safe(*asked.y_label) : plot.y.label;
    if (plot.colours && asked.z_label) {
        plot.colours->label = terminal_safe(*asked.z_label);
    }
    return plot;
}

}  // namespace hlog::dump
