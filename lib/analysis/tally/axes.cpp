#include "analysis/tally/axes.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>
#include <variant>

#include <boost/histogram/axis/regular.hpp>
#include <boost/histogram/axis/variable.hpp>

#include "model/message.hpp"

namespace hlog::analysis {

namespace {

using Limits = Binning::Limits;

constexpr std::size_t default_bins = 20;
constexpr std::size_t most_integer_bins = 50;
constexpr double halves_are_exact_below = 0x1p51;

/// Room for bins about a lone value.
Limits around(double value, bool logarithmic) {
    if (logarithmic) {
        return {std::max(value / 2, DBL_TRUE_MIN), std::min(value * 2, DBL_MAX)};
    }
    const double margin = std::max(0.5, std::abs(value) * 1e-9);
    return {std::max(value - margin, -DBL_MAX), std::min(value + margin, DBL_MAX)};
}

std::vector<double> even_edges(Limits limits, std::size_t bins, bool logarithmic) {
    const double low = logarithmic ? std::log10(limits.low) : limits.low;
    const double high = logarithmic ? std::log10(limits.high) : limits.high;
    const auto count = static_cast<double>(bins);
    const double step = (high - low) / count;
    std::vector<double> edges{limits.low};
    for (std::size_t bin = 1; bin < bins; ++bin) {
        const auto index = static_cast<double>(bin);
        // The first form rounds as NumPy does; the second cannot overflow.
        const double at =
            std::isfinite(step) ? low + index * step : std::lerp(low, high, index / count);
        edges.push_back(std::clamp(logarithmic ? std::pow(10, at) : at, edges.back(), limits.high));
    }
    edges.push_back(limits.high);
    return edges;
}

namespace boost_axis = boost::histogram::axis;
using NoLabel = boost_axis::null_type;
using RegularAxis = boost_axis::regular<double, boost_axis::transform::id, NoLabel>;
using LogarithmicAxis = boost_axis::regular<double, boost_axis::transform::log, NoLabel>;
using VariableAxis = boost_axis::variable<double, NoLabel>;
using AnyAxis = std::variant<RegularAxis, LogarithmicAxis, VariableAxis>;

AnyAxis axis_for(const Binning& binning, std::span<const double> edges) {
    const double low = edges.front();
    const double high = edges.back();
    const auto bins = static_cast<unsigned>(edges.size() - 1);
    if (!binning.edges.empty() || std::isinf(high - low)) {
        return VariableAxis(edges.begin(), edges.end());
    }
    if (binning.logarithmic && std::log(low) < std::log(high)) {
        return LogarithmicAxis(bins, low, high);
    }
    return RegularAxis(bins, low, high);
}

}  // namespace

void check(const Binning& binning) {
    constexpr auto invalid = ErrorCode::invalid_argument;
    if (const std::vector<double>& edges = binning.edges; !edges.empty()) {
        if (binning.bins || binning.limits) {
            raise(invalid, "give either its edges, or its bins and limits");
        }
        if (edges.size() == 1) {
            raise(invalid, "one edge makes no bin; give at least two");
        }
        const auto fall = std::adjacent_find(edges.begin(), edges.end(), std::not_fn(std::less()));
        if (fall != edges.end()) {
            const auto number = fall - edges.begin() + 1;
            raise(invalid, "edges must rise, but edge ", number + 1, " is not above edge ", number,
                  edges.front() > edges.back() ? "; reverse them" : "");
        }
    }
    if (binning.bins == 0U) {
        raise(invalid, "it takes at least 1 bin, not 0");
    }
    if (!binning.limits) {
        return;
    }
    const auto [low, high] = *binning.limits;
    if (!(low < high) || std::isinf(low) || std::isinf(high)) {
        raise(invalid, "a histogram's limits must be finite, and the lower one first");
    }
    if (binning.logarithmic && low <= 0) {
        raise(invalid, "logarithmic bins need limits above 0");
    }
}

std::size_t most_bins(const Binning& binning) {
    if (!binning.edges.empty()) {
        return binning.edges.size() - 1;
    }
    return binning.bins.value_or(binning.limits ? default_bins : most_integer_bins);
}

void widen(Limits& found, std::span<const double> values, bool logarithmic) {
    for (const double value : values) {
        if (std::isfinite(value) && (value > 0 || !logarithmic)) {
            found = {std::min(found.low, value), std::max(found.high, value)};
        }
    }
}

std::vector<double> choose_edges(const Binning& binning, const Limits& found, bool whole) {
    const Limits limits = binning.limits.value_or(found);
    const auto [low, high] = limits;
    if (!binning.edges.empty() || low > high) {
        return binning.edges;
    }
    if (whole && !binning.bins && !binning.limits && !binning.logarithmic &&
        std::max(-low, high) < halves_are_exact_below) {
        const double values = high - low + 1;
        const double width = values <= most_integer_bins ? 1 : std::ceil(values / default_bins);
        const double bins = std::ceil(values / width);
        return even_edges({low - 0.5, low - 0.5 + bins * width}, static_cast<std::size_t>(bins),
                          false);
    }
    return even_edges(low < high ? limits : around(low, binning.logarithmic),
                      binning.bins.value_or(default_bins), binning.logarithmic);
}

Binner make_binner(const Binning& binning, std::span<const double> edges) {
    const auto with_guess = [edges](const auto& guess) -> Binner {
        return [edges, guess](std::span<const double> values, std::span<std::uint32_t> places) {
            const auto bins = static_cast<std::uint32_t>(bins_of(edges));
            const double low = edges.empty() ? DBL_TRUE_MIN : edges.front();
            const double high = edges.empty() ? 0 : edges.back();
            for (std::size_t i = 0; i < values.size(); ++i) {
                const double value = values[i];
                if (!(low <= value && value <= high)) {
                    places[i] = bins + static_cast<std::uint32_t>(value < low    ? Miss::below
                                                                  : value > high ? Miss::above
                                                                                 : Miss::nan);
                    continue;
                }
                // An axis works its edges out anew, and may round otherwise. These ones decide.
                auto bin =
                    std::min(static_cast<std::uint32_t>(std::max(guess(value), 0)), bins - 1);
                if (value < edges[bin] || value >= edges[bin + 1]) [[unlikely]] {
                    const auto above = std::ranges::upper_bound(edges.first(bins), value);
                    bin = static_cast<std::uint32_t>(above - edges.begin() - 1);
                }
                places[i] = bin;
            }
        };
    };
    if (edges.empty()) {
        return with_guess([](double /*value*/) { return 0; });
    }
    return std::visit(
        [&](const auto& axis) {
            return with_guess([axis](double value) { return axis.index(value); });
        },
        axis_for(binning, edges));
}

}  // namespace hlog::analysis
