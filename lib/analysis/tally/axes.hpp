#pragma once

/// From a `Binning` to its edges, and from values to their bins.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <hlog/statistics.hpp>

namespace hlog::analysis {

/// The ways in which a value can miss an axis's bins.
enum class Miss : std::uint8_t { below, above, nan };
inline constexpr std::size_t ways_to_miss = 3;

/// Those of no value.
inline constexpr Binning::Limits no_limits{INFINITY, -INFINITY};

inline std::size_t bins_of(std::span<const double> edges) {
    return edges.empty() ? 0 : edges.size() - 1;
}

/// Refuses a binning that makes no sense.
void check(const Binning& binning);

/// The most that `choose_edges` can make of it.
std::size_t most_bins(const Binning& binning);

inline bool needs_limits(const Binning& binning) {
    return binning.edges.empty() && !binning.limits;
}

/// Makes `found` hold those of `values` that bins could.
void widen(Binning::Limits& found, std::span<const double> values, bool logarithmic);

/// `found` serves if it `needs_limits`. `whole` says that the values are integers.
std::vector<double> choose_edges(const Binning& binning, const Binning::Limits& found, bool whole);

/// Gives each value its bin, or the number of bins plus its `Miss`. Thread-safe.
using Binner = std::function<void(std::span<const double> values, std::span<std::uint32_t> places)>;

/// `edges` were chosen for `binning`, and must outlive the binner.
Binner make_binner(const Binning& binning, std::span<const double> edges);

}  // namespace hlog::analysis
