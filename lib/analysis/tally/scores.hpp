#pragma once

/// The arithmetic under statistics and tallies.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <hlog/statistics.hpp>

namespace hlog::analysis {

/// Holds any 64-bit integer, and on x86-64 and AArch64 the square of any double.
using Real = long double;

/// A compensated sum: its error does not grow with the number of terms.
template <class Number>
struct Compensated {
    Number sum{};
    Number lost{};

    void add(Number term) {
        const Number next = sum + term;
        const Number taken = next - sum;
        lost += (sum - (next - taken)) + (term - taken);
        sum = next;
    }
    [[nodiscard]] Real value() const { return std::isfinite(sum) ? Real{sum} + lost : sum; }
};

using Sum = Compensated<Real>;

/// Weighted squares about the first value, so that a large common offset cancels nothing.
struct Spread {
    Real origin = 0;
    Real weight = 0;
    Real first = 0;
    Real second = 0;
    bool started = false;

    void add(Real value, Real its_weight) { add({value, its_weight, 0, 0, its_weight != 0}); }

    void add(const Spread& other) {
        if (!started) [[unlikely]] {
            *this = other;
            return;
        }
        const Real shift = other.origin - origin;
        weight += other.weight;
        first += other.first + other.weight * shift;
        second += other.second + (2 * other.first + other.weight * shift) * shift;
    }

    /// The weighted sum of squares about the mean. `weight` must not be 0.
    [[nodiscard]] Real squares() const { return second - first * first / weight; }
};

/// All that a `Tally` needs, but for N.
struct Moments {
    std::uint64_t records = 0;
    std::uint64_t scored = 0;  ///< The histories that have a part in `sum`, and perhaps others.
    Real sum = 0;
    Real squares = 0;  ///< Of those histories' own sums, about their mean.

    /// Takes in other histories.
    void add(const Moments& other);

    [[nodiscard]] Tally tally(std::optional<std::uint64_t> histories, bool grouping_known) const;
};

/// What one pass in doubles finds out about some values.
struct Survey {
    double min = 0;
    double max = 0;
    Sum sum{};
    Spread spread{};

    /// Whether the values are finite, and such that doubles hold their products and the squares
    /// of those. If not, the members mean nothing.
    [[nodiscard]] bool is_tame() const;
};

/// There is at least one value, and a weight for each or for none. Only `spread` is weighted.
Survey survey(std::span<const double> values, std::span<const double> weights = {});

/// Builds `Moments`. A history that adds nothing need not be ended.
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

    /// Takes in whole histories, far faster. `found` is the survey of `scores`, which are tame or
    /// the products of tame values. `owners` numbers their histories from 0.
    void add(std::span<const double> scores, const Survey& found,
             std::span<const std::uint32_t> owners);

    void add(const Scores& other);

    [[nodiscard]] Moments moments() const;

private:
    Sum total_;
    Real history_ = 0;
    Spread histories_;
    std::uint64_t records_ = 0;
};

/// Refuses a column that is text, or that lies outside the reader's records.
void require_numeric(const Reader& reader, const Column& column);

}  // namespace hlog::analysis
