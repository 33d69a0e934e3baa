#include "analysis/tally/scores.hpp"

#include <algorithm>
#include <cstring>

#include "model/message.hpp"

namespace hlog::analysis {

namespace {

using Pair = double __attribute__((vector_size(2 * sizeof(double))));

/// The sums of a `Survey`, for two values at a time.
struct PairSums {
    Pair min;
    Pair max;
    Compensated<Pair> sum{};
    Pair weight{};
    Pair first{};
    Pair second{};
};

Pair pair_at(const double* values) {
    Pair pair;
    std::memcpy(&pair, values, sizeof pair);
    return pair;
}

template <bool Weighted>
Survey survey_about(double origin, std::span<const double> values, const double* weights) {
    const std::size_t pairs = values.size() / 2;
    const Pair origins{origin, origin};
    PairSums sums{origins, origins};
    for (std::size_t i = 0; i < 2 * pairs; i += 2) {
        const Pair value = pair_at(&values[i]);
        sums.min = value < sums.min ? value : sums.min;
        sums.max = value > sums.max ? value : sums.max;
        sums.sum.add(value);
        const Pair distance = value - origins;
        Pair moment = distance;
        if constexpr (Weighted) {
            moment *= pair_at(weights + i);
            sums.weight += pair_at(weights + i);
        }
        sums.first += moment;
        sums.second += moment * distance;
    }
    const double last = values.back();
    Survey found{std::min({sums.min[0], sums.min[1], last}),
                 std::max({sums.max[0], sums.max[1], last})};
    for (int lane = 0; lane < 2; ++lane) {
        found.sum.add(sums.sum.sum[lane]);
        found.sum.add(sums.sum.lost[lane]);
        const Real weight = Weighted ? sums.weight[lane] : static_cast<Real>(pairs);
        found.spread.add({origin, weight, sums.first[lane], sums.second[lane], true});
    }
    if (values.size() % 2 != 0) {
        found.sum.add(last);
        found.spread.add(last, Weighted ? weights[values.size() - 1] : 1);
    }
    return found;
}

}  // namespace

bool Survey::is_tame() const {
    const double largest = std::max(-min, max);
    return std::isfinite(sum.sum) && (largest == 0 || (0x1p-200 < largest && largest < 0x1p200));
}

Survey survey(std::span<const double> values, std::span<const double> weights) {
    if (weights.empty()) {
        return survey_about<false>(values[0], values, nullptr);
    }
    const auto first = std::ranges::find_if(weights, [](double weight) { return weight != 0; });
    const bool any = first != weights.end();
    Survey found =
        survey_about<true>(values[any ? first - weights.begin() : 0], values, weights.data());
    found.spread.started = any;
    return found;
}

void Scores::add(std::span<const double> scores, const Survey& found,
                 std::span<const std::uint32_t> owners) {
    records_ += scores.size();
    total_.add(found.sum.sum);
    total_.add(found.sum.lost);
    if (owners.back() + std::size_t{1} == scores.size()) {
        return histories_.add(found.spread);
    }
    std::vector<double> sums(owners.back() + std::size_t{1});
    // Within a history each addition waits for the one before, so do four stretches at once.
    const std::size_t stretch = scores.size() / 4;
    for (std::size_t i = 0; i < stretch; ++i) {
        for (const std::size_t at : {i, i + stretch, i + 2 * stretch, i + 3 * stretch}) {
            sums[owners[at]] += scores[at];
        }
    }
    for (std::size_t i = 4 * stretch; i < scores.size(); ++i) {
        sums[owners[i]] += scores[i];
    }
    histories_.add(survey(sums).spread);
}

void Scores::add(const Scores& other) {
    records_ += other.records_;
    total_.add(other.total_.sum);
    total_.add(other.total_.lost);
    histories_.add(other.histories_);
}

Moments Scores::moments() const {
    const auto scored = static_cast<std::uint64_t>(histories_.weight);
    return {records_, scored, total_.value(), scored == 0 ? 0 : histories_.squares()};
}

void Moments::add(const Moments& other) {
    if (scored != 0 && other.scored != 0) {
        // Two groups, with a gap between their means.
        const Real gap = sum / scored - other.sum / other.scored;
        squares += gap * gap * scored * (other.scored / (static_cast<Real>(scored) + other.scored));
    }
    records += other.records;
    scored += other.scored;
    sum += other.sum;
    squares += other.squares;
}

Tally Moments::tally(std::optional<std::uint64_t> histories, bool grouping_known) const {
    Tally tally{.records = records, .sum = static_cast<double>(sum)};
    const Real all = histories.value_or(0);
    if (all > 0) {
        tally.per_history = static_cast<double>(sum / all);
    }
    if (all > 1 && grouping_known) {
        Moments with_the_rest = *this;
        with_the_rest.add({.scored = *histories - std::min(*histories, scored)});
        tally.standard_error = static_cast<double>(
            std::sqrt(std::max<Real>(with_the_rest.squares, 0) / all / (all - 1)));
    }
    return tally;
}

void require_numeric(const Reader& reader, const Column& column) {
    const auto refuse = [&](const std::string& why) {
        raise(ErrorCode::invalid_argument, reader.path() + ": column '" + column.name + "' " + why);
    };
    if (column.field == nullptr ||
        column.offset + column.field->size > reader.schema().record_bytes()) {
        refuse("is not of this log; take it from the reader's schema");
    }
    if (column.field->type == Type::text) {
        refuse("is text; choose one that holds numbers");
    }
}

}  // namespace hlog::analysis
