#include "hlogdump/axes.hpp"

#include <cmath>
#include <set>

#include <hlog/limits.hpp>

#include "common/numbers.hpp"
#include "common/text.hpp"
#include "hlogdump/edges.hpp"
#include "hlogdump/plot.hpp"

namespace hlog::dump {

namespace {

using tool::refuse;

std::pair<std::string_view, std::string_view> ends_of(std::string_view flag, std::string_view form,
                                                      std::string_view text) {
    const std::size_t dots = text.find("..");
    if (dots == std::string_view::npos) {
        refuse(fmt::format("{} takes {}, not '{}'", flag, form, text));
    }
    return {text.substr(0, dots), text.substr(dots + 2)};
}

Binning::Limits parse_integers(std::string_view text) {
    const auto [first, last] = ends_of("--integers", "FIRST..LAST", text);
    const Binning::Limits ends{first.empty() ? -INFINITY : tool::parse_real("--integers", first),
                               last.empty() ? INFINITY : tool::parse_real("--integers", last)};
    if (ends.low > ends.high || ends.low != std::floor(ends.low) ||
        ends.high != std::floor(ends.high)) {
        refuse(fmt::format("--integers takes whole numbers, the smaller first, not '{}'", text));
    }
    return ends;
}

void set_axis_flag(AxisRequest& axis, const std::string& flag, const std::string& text) {
    if (flag == "--hist") {
        axis.expression = text;
    } else if (flag == "--bins") {
        const std::uint64_t bins = tool::parse_count(flag, text);
        if (bins == 0 || bins > Binning::most_bins) {
            refuse(fmt::format("an axis takes 1 to {} bins, not {}", Binning::most_bins, bins));
        }
        axis.binning.bins = bins;
    } else if (flag == "--range") {
        axis.binning.limits = parse_limits(flag, text);
    } else if (flag == "--log") {
        axis.binning.logarithmic = true;
    } else if (flag == "--edges" || flag == "--edges-file") {
        axis.binning.edges = flag == "--edges" ? parse_edges(text) : read_edges(text);
    } else if (flag == "--integers") {
        axis.integers = parse_integers(text);
    } else if (text == "width" || text == "lethargy") {
        axis.scaling = text == "width" ? Scaling::width : Scaling::lethargy;
    } else {
        refuse("--scale takes width or lethargy, not '" + text + "'");
    }
}

void check_axis(const AxisRequest& axis, const std::set<std::string>& flags) {
    for (const std::string whole : {"--edges", "--edges-file", "--integers"}) {
        for (const std::string& other : flags) {
            if (flags.contains(whole) && other != whole && other != "--hist" &&
                other != "--scale" && (other != "--log" || whole == "--integers")) {
                refuse(fmt::format("{} does not go with {} on one axis", other, whole));
            }
        }
    }
    if (axis.binning.logarithmic && !axis.binning.edges.empty() && axis.binning.edges[0] < 0) {
        refuse("--log takes no edge below 0");
    }
}

/// 1 if it depends on the log.
double bins_asked(const AxisRequest& axis) {
    if (axis.integers && std::isfinite(axis.integers->high - axis.integers->low)) {
        return axis.integers->high - axis.integers->low + 1;
    }
    const Binning& binning = axis.binning;
    return static_cast<double>(binning.edges.empty() ? binning.bins.value_or(1)
                                                     : binning.edges.size() - 1);
}

}  // namespace

Binning::Limits parse_limits(std::string_view flag, std::string_view text) {
    const auto [low, high] = ends_of(flag, "LOW..HIGH", text);
    return {tool::parse_real(flag, low), tool::parse_real(flag, high)};
}

std::vector<AxisRequest> parse_axes(const std::vector<std::pair<std::string, std::string>>& given) {
    std::vector<AxisRequest> axes;
    std::set<std::string> flags;
    for (const auto& [flag, text] : given) {
        if (axes.empty() || (flag == "--hist" && flags.contains(flag))) {
            axes.emplace_back();
            flags.clear();
        }
        if (!flags.insert(flag).second && flag != "--log") {
            refuse(flag + " is given twice for one axis; put each after its own --hist");
        }
        set_axis_flag(axes.back(), flag, text);
        check_axis(axes.back(), flags);
    }
    if (axes.size() > limits::axes) {
        refuse(fmt::format("--hist takes at most {} axes, not {}", limits::axes, axes.size()));
    }
    return axes;
}

void check_plot(const Request& request) {
    const PlotRequest& plot = request.plot;
    const std::size_t axes = request.axes.size();
    const std::size_t logs = request.files.size();
    if (plot.log_y && axes > 1) {
        refuse("--log-y is for one axis. Put --log after a --hist, or use --log-z for the colours");
    }
    if (plot.log_y && !plot.svg &&
        (request.json || request.format.value_or(Format::table) != Format::table)) {
        refuse("--log-y needs a plot: add --svg, or leave out --format and --json");
    }
    if ((plot.log_z || plot.z_label) && axes != 2) {
        refuse("--log-z and --z-label are for a map, which takes --hist twice");
    }
    if (!plot.svg) {
        if (plot.title || plot.x_label || plot.y_label || plot.z_label || plot.log_z ||
            plot.values || !plot.legend.empty()) {
            refuse("--title, --legend, --log-z, --value-range and the labels need --svg");
        }
        return;
    }
    if (plot.values && (plot.values->low >= plot.values->high ||
                        (plot.values->low <= 0 && (plot.log_y || plot.log_z)))) {
        refuse("--value-range takes the lower end first, and on a logarithmic scale one above 0");
    }
    if (axes > 2) {
        refuse(fmt::format("--svg draws one or two axes, not {}", axes));
    }
    double cells = 1;
    for (const AxisRequest& axis : request.axes) {
        cells *= bins_asked(axis);
    }
    if (axes == 2 && cells > Plot::most_cells) {
        refuse(fmt::format("--svg draws at most {} bins, not {}", Plot::most_cells, cells));
    }
    if (logs > (axes == 1 ? Plot::most_series : 1)) {
        refuse(fmt::format("--svg draws up to {} logs on one axis, and a map of one log",
                           Plot::most_series));
    }
    if (!plot.legend.empty() && (plot.legend.size() != logs || axes != 1)) {
        refuse("--legend is for a plot of one axis, and is given once for each log");
    }
}

}  // namespace hlog::dump
