#pragma once

/// The arithmetic under statistics and histograms.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <hlog/statistics.hpp>

#include "model/element.hpp"

namespace hlog::analysis {

/// Holds any 64-bit integer, and on x86-64 and AArch64 the square of any double.
using Real = long double;

/// A compensated sum: its error does not grow with the number of terms.
class Sum {
public:
    void add(Real term) {
        const Real sum = sum_ + term;
        const Real taken = sum - sum_;
        lost_ += (sum_ - (sum - taken)) + (term - taken);
        sum_ = sum;
    }
    [[nodiscard]] Real value() const { return sum_ + lost_; }

private:
    Real sum_ = 0;
    Real lost_ = 0;
};

/// Weighted squares about the first value, so that a large common offset cancels nothing.
class Spread {
public:
    void add(Real value, Real weight) {
        if (!started_) [[unlikely]] {
            origin_ = value;
            started_ = weight != 0;
        }
        const Real distance = value - origin_;
        weight_ += weight;
        first_ += weight * distance;
        second_ += weight * distance * distance;
    }
    [[nodiscard]] Real weight() const { return weight_; }

    /// The weighted sum of squares about the mean. `weight()` must not be 0.
    [[nodiscard]] Real squares() const { return second_ - first_ * first_ / weight_; }

private:
    Real origin_ = 0;
    Real weight_ = 0;
    Real first_ = 0;
    Real second_ = 0;
    bool started_ = false;
};

/// Builds a `Tally`. A history that adds nothing need not be ended.
class Scores {
public:
    void add(Real score) {
        ++records_;
        history_ += score;
        total_.add(score);
    }
    void end_history() {
        histories_.add(history_, 1);
        history_ = 0;
    }
    [[nodiscard]] Real sum() const { return total_.value(); }
    [[nodiscard]] Tally tally(std::optional<std::uint64_t> histories, bool grouping_known) const;

private:
    Sum total_;
    Real history_ = 0;
    Spread histories_;
    std::uint64_t records_ = 0;
};

/// Calls `record(row)` for each record of `chunk`, and `end_history()` after each history.
template <class Record, class EndHistory>
[[gnu::always_inline]] inline void for_each_row(const Chunk& chunk, Record&& record,
                                                EndHistory&& end_history) {
    for (std::size_t history = 0, row = 0; row < chunk.records; ++history) {
        const std::size_t end = row + (chunk.lengths.empty() ? 1 : chunk.lengths[history]);
        for (; row < end; ++row) {
            record(row);
        }
        end_history();
    }
}

/// Refuses a column that is text, or that lies outside the reader's records.
void require_numeric(const Reader& reader, const Column& column);

/// Sets `values` to one column of `chunk`.
void gather(const Chunk& chunk, const Column& column, std::vector<double>& values);

/// One pass over a selection that also gives each record's weight. The reader must outlive it.
class WeightedScan {
public:
    /// Chunks hold only `columns` and the weight for sure.
    WeightedScan(const Reader& reader, std::span<const Column> columns,
                 std::optional<Column> weight, Query query);

    /// The next chunk that has records; null at the end.
    const Chunk* next();

    /// One for each record of the last chunk.
    [[nodiscard]] std::span<const double> weights() const { return weights_; }

    /// These two are for after the end, when the blocks lost to damage are known.
    [[nodiscard]] const Sample& sample() const { return sample_; }
    [[nodiscard]] Tally tally(const Scores& scores) const;

private:
    const Reader& reader_;
    std::optional<Column> weight_;
    Query query_;
    Scan scan_;
    std::vector<double> weights_;
    Scores weight_scores_;
    Sample sample_;
};

/// Sorting changes no sum, unless it decides which rows are taken.
Query without_needless_order(Query query);

/// N for a selection, without reading the records that its filter would.
std::optional<std::uint64_t> finished_histories(const Reader& reader, Query query);

}  // namespace hlog::analysis
