#include "analysis/tally/sums.hpp"

#include <algorithm>
#include <utility>

#include "model/message.hpp"

namespace hlog {
namespace analysis {
namespace {

/// Each batch's mean counts in proportion to its histories. With equal batches, this is the
/// standard error of the mean of their means.
std::optional<double> error_over_batches(const TallySums& sums, std::size_t slot) {
    const std::size_t batches = sums.histories_by_batch.size();
    if (sums.histories.value_or(0) == 0 || batches < 2) {
        return std::nullopt;
    }
    const Real all = *sums.histories;
    const Real mean = sums.slots[slot].sum / all;
    Real without_a_sum = all;
    Real squares = 0;
    for (auto part = std::ranges::lower_bound(sums.batch_sums, slot, {}, &BatchSum::slot);
         part != sums.batch_sums.end() && part->slot == slot; ++part) {
        const auto batch = sums.histories_by_batch.find(part->batch);
        if (batch == sums.histories_by_batch.end()) {
            return std::nullopt;  // It has records, but its histories were not counted.
        }
        const Real histories = batch->second;
        const Real gap = part->sum / histories - mean;
        squares += histories * gap * gap;
        without_a_sum -= histories;
    }
    squares += without_a_sum * mean * mean;
    return static_cast<double>(std::sqrt(squares / (batches - 1) / all));
}

void require_alike(const TallySums& a, const TallySums& b) {
    const auto require = [](bool holds, const auto&... difference) {
        if (!holds) {
            raise(ErrorCode::invalid_argument, "these tallies cannot be added: ", difference...);
        }
    };
    const auto require_same = [&](const char* what, const std::string& x, const std::string& y) {
        require(x == y, "their ", what, " differ, '", x, "' and '", y, "'");
    };
    require(a.axes.size() == b.axes.size(), "they have ", a.axes.size(), " and ", b.axes.size(),
            " axes");
    for (std::size_t axis = 0; axis < a.axes.size(); ++axis) {
        require_same("axes", a.axes[axis].expression, b.axes[axis].expression);
        require(a.axes[axis].binning.edges == b.axes[axis].binning.edges, "the edges of '",
                a.axes[axis].expression, "' differ; give both the same edges or limits");
    }
    require_same("weights", a.weight, b.weight);
    require_same("filters", a.where, b.where);
    require_same("tables", a.table, b.table);
    for (const auto& [name, unit] : a.units) {
        if (const auto other = b.units.find(name); other != b.units.end()) {
            require(unit == other->second, "one has '", name, "' in ", unit, ", and one in ",
                    other->second);
        }
    }
    require(a.errors == b.errors, "one has errors over histories, and one over batches");
}

Tally missed(const TallySums& sums, std::size_t axis, Miss miss) {
    if (axis >= sums.axes.size()) {
        raise(ErrorCode::invalid_argument, "there is no axis ", axis, " of ", sums.axes.size());
    }
    return sums.tally(Slots(sums.axes).missed(axis, miss));
}

}  // namespace

Slots::Slots(const std::vector<Axis>& axes) {
    for (const Axis& axis : axes) {
        bins *= bins_of(axis.binning.edges);
    }
    count = missed(axes.size(), Miss::below);
}

void combine(std::vector<BatchSum>& sums) {
    const auto key = [](const BatchSum& sum) { return std::pair(sum.slot, sum.batch); };
    std::ranges::sort(sums, {}, key);
    std::size_t kept = 0;
    for (const BatchSum& sum : sums) {
        if (kept != 0 && key(sums[kept - 1]) == key(sum)) {
            sums[kept - 1].sum += sum.sum;
        } else {
            sums[kept++] = sum;
        }
    }
    sums.resize(kept);
}

Tally TallySums::tally(std::size_t slot) const {
    Tally found = slots[slot].tally(histories, grouping_known);
    if (errors == ErrorsOver::batches) {
        found.standard_error = error_over_batches(*this, slot);
    }
    return found;
}

}  // namespace analysis

using analysis::Miss;
using analysis::Slots;
using analysis::TallySums;

BinnedTally::BinnedTally(std::shared_ptr<TallySums> sums) : sums_(std::move(sums)) {}

const std::vector<Axis>& BinnedTally::axes() const {
    return sums_->axes;
}

const std::string& BinnedTally::weight() const {
    return sums_->weight;
}

ErrorsOver BinnedTally::errors() const {
    return sums_->errors;
}

bool BinnedTally::counts_histories() const {
    return sums_->counts_histories;
}

Sample BinnedTally::sample() const {
    return {sums_->records, sums_->histories, sums_->tally(Slots(axes()).total()),
            sums_->batch_with_repeats};
}

std::size_t BinnedTally::size() const {
    return Slots(axes()).bins;
}

Tally BinnedTally::bin(std::size_t index) const {
    if (index >= size()) {
        raise(ErrorCode::invalid_argument, "there is no bin ", index, " of ", size());
    }
    return sums_->tally(index);
}

Tally BinnedTally::outside() const {
    return sums_->tally(Slots(axes()).outside());
}

Tally BinnedTally::below(std::size_t axis) const {
    return missed(*sums_, axis, Miss::below);
}

Tally BinnedTally::above(std::size_t axis) const {
    return missed(*sums_, axis, Miss::above);
}

Tally BinnedTally::nans(std::size_t axis) const {
    return missed(*sums_, axis, Miss::nan);
}

BinnedTally& BinnedTally::operator+=(const BinnedTally& other) {
    const std::shared_ptr<const TallySums> added = other.sums_;  // It may be this one.
    require_alike(*sums_, *added);
    std::optional<std::uint64_t> histories;
    if (sums_->histories && added->histories &&
        __builtin_add_overflow(*sums_->histories, *added->histories, &histories.emplace())) {
        raise(ErrorCode::limit, "these tallies hold more than 2^64 - 1 histories");
    }
    if (sums_.use_count() > 1) {
        sums_ = std::make_shared<TallySums>(*sums_);
    }
    TallySums& sums = *sums_;
    sums.batch_sums.insert(sums.batch_sums.end(), added->batch_sums.begin(),
                           added->batch_sums.end());
    combine(sums.batch_sums);
    for (const auto& [batch, its_histories] : added->histories_by_batch) {
        sums.histories_by_batch[batch] += its_histories;
    }
    for (std::size_t slot = 0; slot < sums.slots.size(); ++slot) {
        sums.slots[slot].add(added->slots[slot]);
    }
    sums.units.insert(added->units.begin(), added->units.end());
    sums.grouping_known &= added->grouping_known;
    sums.records += added->records;
    sums.histories = histories;
    if (!sums.batch_with_repeats) {
        sums.batch_with_repeats = added->batch_with_repeats;
    }
    return *this;
}

}  // namespace hlog
