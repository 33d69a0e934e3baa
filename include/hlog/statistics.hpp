#pragma once

/// Sums, moments and histograms of a log's records, with Monte Carlo standard errors.
///
/// NaNs and infinities are counted and left out of every sum, and so is a record whose weight
/// is one. Memory does not grow with the log.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <hlog/export.hpp>
#include <hlog/info.hpp>
#include <hlog/query.hpp>
#include <hlog/reader.hpp>
#include <hlog/schema.hpp>

namespace hlog {

/// A sum over records, and what it estimates for one history.
struct Tally {
    std::uint64_t records = 0;  ///< That were summed.
    double sum = 0;
    /// `sum` over the N finished histories. Absent if N is unknown or 0.
    std::optional<double> per_history{};
    /// Of `per_history`, from the variance of the N histories' own sums, in which a history with
    /// no record counts as 0. Absent if N or the grouping is unknown, or N is below 2.
    std::optional<double> standard_error{};
};

struct ColumnStatistics {
    Column column;
    Bounds bounds;  ///< Exact and unweighted, infinities included.
    std::uint64_t nans = 0;
    std::uint64_t infinities = 0;
    Tally tally{};  ///< Of weight times value.
    /// Weighted, over records. Absent if the weights add up to 0.
    std::optional<double> mean{};
    /// The root of the weighted mean square distance from `mean`. Absent with `mean`, and where
    /// negative weights make that square negative.
    std::optional<double> deviation{};
};

/// What a result was made from.
struct Sample {
    std::uint64_t records = 0;
    std::optional<std::uint64_t> histories{};  ///< N, as `Reader::count` gives it.
    Tally weight{};                            ///< Of the weights, or of 1 for each record.
    /// A batch that holds some ID twice, as `Scan::batch_with_repeats` finds it. Each repeat has
    /// counted as a history of its own, so N and the standard errors may be wrong: warn the user.
    std::optional<std::uint64_t> batch_with_repeats{};
};

struct Statistics {
    Sample sample{};
    std::vector<ColumnStatistics> columns{};
};

/// Reads what `query` selects, once. `columns` and `weight` are numeric columns of
/// `reader.schema()`. The weight's own column is not weighted. `threads` is as in `TallyOptions`.
HLOG_API Statistics statistics(const Reader& reader, std::span<const Column> columns,
                               const std::optional<Column>& weight = {}, const Query& query = {},
                               std::size_t threads = 1);

struct Binning {
    static constexpr std::size_t most_bins = 100000;  ///< Of `histogram`.

    struct Limits {
        double low = 0;
        double high = 1;
    };

    /// By default 20; but integers on a linear scale without `limits` get up to 50 bins that
    /// each span the same number of whole values.
    std::optional<std::size_t> bins{};
    bool logarithmic = false;
    /// By default the least and the greatest finite value (positive, if logarithmic), which
    /// takes one more pass to find.
    std::optional<Limits> limits{};
    /// Rising edges, in place of `bins` and `limits`. The outer ones may be infinite.
    std::vector<double> edges{};

    /// A bin for each whole number from `first` to `last`, with edges at the halves.
    static Binning integers(std::int64_t first, std::int64_t last) {
        const Limits halves{static_cast<double>(first) - 0.5, static_cast<double>(last) + 0.5};
        return {.bins = static_cast<std::size_t>(last) - static_cast<std::size_t>(first) + 1,
                .limits = halves};
    }
};

struct Histogram {
    Sample sample{};
    /// Bin i holds `edges[i] <= value < edges[i + 1]`, and the last its upper edge too. Both are
    /// empty if there are neither limits nor values to take them from.
    std::vector<double> edges{};
    std::vector<Tally> bins{};  ///< Of the weights, or of 1 for each record.
    Tally below{};              ///< Infinities fall here and in `above`.
    Tally above{};
    Tally nans{};
};

/// Bins one numeric column of `reader.schema()`, by its values as doubles. `tally` does more.
HLOG_API Histogram histogram(const Reader& reader, const Column& column,
                             const Binning& binning = {}, const std::optional<Column>& weight = {},
                             const Query& query = {});

}  // namespace hlog
