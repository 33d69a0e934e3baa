#include <algorithm>
#include <cfloat>
#include <cmath>
#include <string>

#include <hlog/statistics.hpp>

#include "analysis/scores.hpp"
#include "model/message.hpp"
#include "read/query/records_to_read.hpp"

namespace hlog {

namespace {

using namespace analysis;
using Limits = Binning::Limits;

constexpr std::size_t default_bins = 20;
constexpr double most_integer_bins = 50;
constexpr double halves_are_exact_below = 0x1p51;

void check(const Binning& binning) {
    if (binning.bins && (*binning.bins == 0 || *binning.bins > Binning::most_bins)) {
        raise(*binning.bins == 0 ? ErrorCode::invalid_argument : ErrorCode::limit,
              "a histogram takes 1 to " + std::to_string(Binning::most_bins) + " bins, not " +
                  std::to_string(*binning.bins));
    }
    if (!binning.limits) {
        return;
    }
    const auto [low, high] = *binning.limits;
    if (!(low < high) || std::isinf(low) || std::isinf(high)) {
        raise(ErrorCode::invalid_argument,
              "a histogram's limits must be finite, and the lower one first");
    }
    if (binning.logarithmic && low <= 0) {
        raise(ErrorCode::invalid_argument, "logarithmic bins need limits above 0");
    }
}

std::optional<Limits> find_limits(const Reader& reader, const Column& column, bool logarithmic,
                                  const Query& query) {
    Limits limits{INFINITY, -INFINITY};
    std::vector<double> values;
    Scan scan = reader.scan(without_needless_order(query), {&column, 1});
    while (const Chunk* chunk = scan.next()) {
        gather(*chunk, column, values);
        for (const double value : values) {
            if (std::isfinite(value) && (value > 0 || !logarithmic)) {
                limits = {std::min(limits.low, value), std::max(limits.high, value)};
            }
        }
    }
    return limits.low <= limits.high ? std::optional(limits) : std::nullopt;
}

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

std::vector<double> choose_edges(const Reader& reader, const Column& column, const Binning& binning,
                                 const Query& query) {
    const std::optional<Limits> limits =
        binning.limits ? binning.limits : find_limits(reader, column, binning.logarithmic, query);
    if (!limits) {
        return {};
    }
    const auto [low, high] = *limits;
    if (!is_float(column.field->type) && !binning.bins && !binning.limits && !binning.logarithmic &&
        std::max(-low, high) < halves_are_exact_below) {
        const double values = high - low + 1;
        const double width = values <= most_integer_bins ? 1 : std::ceil(values / default_bins);
        const double bins = std::ceil(values / width);
        return even_edges({low - 0.5, low - 0.5 + bins * width}, static_cast<std::size_t>(bins),
                          false);
    }
    return even_edges(low < high ? *limits : around(low, binning.logarithmic),
                      binning.bins.value_or(default_bins), binning.logarithmic);
}

/// 0 is below the edges, then come the bins, then what is above, and then the NaNs.
std::size_t slot_of(double value, std::span<const double> edges) {
    const std::size_t above = std::max<std::size_t>(edges.size(), 1);
    if (std::isnan(value)) {
        return above + 1;
    }
    if (edges.empty()) {
        return value > 0 ? above : 0;
    }
    if (value > edges.back()) {
        return above;
    }
    return std::upper_bound(edges.begin(), edges.end() - 1, value) - edges.begin();
}

/// A slot ends a history only when the next one reaches it, so a history costs its records
/// and not the number of bins.
struct Slot {
    Scores scores;
    std::uint64_t last_history = 0;  ///< From 1; 0 while it has none.

    void end_history() {
        if (last_history != 0) {
            scores.end_history();
        }
    }
};

}  // namespace

Histogram histogram(const Reader& reader, const Column& column, const Binning& binning,
                    const std::optional<Column>& weight, const Query& query) {
    require_numeric(reader, column);
    check(binning);
    WeightedScan scan(reader, {&column, 1}, weight, query);
    const std::uint64_t passes = binning.limits ? 1 : 2;
    const Task task(passes * read::records_to_read(reader, query), Task::Units::records_loaded);
    Histogram result{.edges = choose_edges(reader, column, binning, query)};

    std::vector<Slot> slots(slot_of(NAN, result.edges) + 1);
    std::vector<double> values;
    std::uint64_t history = 1;
    const auto add_record = [&](std::size_t row) {
        if (!std::isfinite(scan.weights()[row])) {
            return;
        }
        Slot& slot = slots[slot_of(values[row], result.edges)];
        if (slot.last_history != history) {
            slot.end_history();
            slot.last_history = history;
        }
        slot.scores.add(scan.weights()[row]);
    };
    while (const Chunk* chunk = scan.next()) {
        gather(*chunk, column, values);
        for_each_row(*chunk, add_record, [&] { ++history; });
    }

    std::vector<Tally> tallies;
    for (Slot& slot : slots) {
        slot.end_history();
        tallies.push_back(scan.tally(slot.scores));
    }
    result.sample = scan.sample();
    result.below = tallies.front();
    result.bins.assign(tallies.begin() + 1, tallies.end() - 2);
    result.above = tallies[tallies.size() - 2];
    result.nans = tallies.back();
    return result;
}

}  // namespace hlog
