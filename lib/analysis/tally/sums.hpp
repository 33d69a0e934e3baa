#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <hlog/tally.hpp>

#include "analysis/tally/axes.hpp"
#include "analysis/tally/scores.hpp"

namespace hlog::analysis {

/// A tally has a *slot* for each bin, and after those, one for each of its other results.
struct Slots {
    explicit Slots(const std::vector<Axis>& axes);

    std::size_t bins = 1;
    std::size_t count = 0;

    [[nodiscard]] std::size_t total() const { return bins; }
    [[nodiscard]] std::size_t outside() const { return bins + 1; }
    [[nodiscard]] std::size_t missed(std::size_t axis, Miss miss) const {
        return bins + 2 + axis * ways_to_miss + static_cast<std::size_t>(miss);
    }
};

/// What one batch adds to one slot.
struct BatchSum {
    std::uint64_t slot = 0;
    std::uint64_t batch = 0;
    double sum = 0;
};

/// Sorts by slot and batch, and leaves one sum for each pair.
void combine(std::vector<BatchSum>& sums);

/// By the name of the field.
using Units = std::map<std::string, std::string>;

/// What a `BinnedTally` holds.
struct TallySums {
    // What was tallied. Tallies that differ in any of these cannot be added.
    std::vector<Axis> axes{};
    std::string weight{};
    std::string where{};
    std::string table{};
    Units units{};
    ErrorsOver errors = ErrorsOver::histories;
    bool counts_histories = false;

    bool grouping_known = true;
    std::uint64_t records = 0;
    std::optional<std::uint64_t> histories{};
    std::optional<std::uint64_t> batch_with_repeats{};
    std::vector<Moments> slots{};

    // Only for errors over batches. Shares cut through batches, so these must stay apart.
    std::map<std::uint64_t, std::uint64_t> histories_by_batch{};  ///< None is 0.
    std::vector<BatchSum> batch_sums{};                           ///< As `combine` leaves them.

    [[nodiscard]] Tally tally(std::size_t slot) const;
};

}  // namespace hlog::analysis
