#include "analysis/tally/accumulator.hpp"

#include <utility>

namespace hlog::analysis {

inline void Accumulator::Slot::end_history(std::uint64_t copies) {
    origin = scored == 0 ? open : origin;
    const Real distance = Real{open} - origin;
    squares += copies == 1 ? distance * distance : distance * distance * copies;
    scored += copies;
}

Accumulator::Accumulator(const TallySums& sums)
    : layout_(sums.axes), errors_(sums.errors), slots_(layout_.count) {
    for (const Axis& axis : sums.axes) {
        bins_.push_back(static_cast<std::uint32_t>(bins_of(axis.binning.edges)));
    }
}

template <class Score>
void Accumulator::for_each_score(const Items& items, bool with_total, const Score& score) const {
    for (std::size_t item = 0; item < items.weights.size(); ++item) {
        if (!std::isfinite(items.weights[item])) [[unlikely]] {
            continue;
        }
        std::size_t bin = 0;
        bool inside = true;
        for (std::size_t axis = 0; axis < bins_.size(); ++axis) {
            const std::uint32_t place = items.places[axis][item];
            bin = bin * bins_[axis] + place;
            if (place >= bins_[axis]) {
                inside = false;
                score(layout_.missed(axis, static_cast<Miss>(place - bins_[axis])), item);
            }
        }
        score(inside ? bin : layout_.outside(), item);
        if (with_total) {
            score(layout_.total(), item);
        }
    }
}

void Accumulator::add(const Items& items) {
    records_ += items.weights.size() * items.copies;
    errors_ == ErrorsOver::histories ? add_to_histories(items) : add_to_batch(items);
}

void Accumulator::add_to_histories(const Items& items) {
    if (items.copies != 1) {
        return for_each_score(items, true, [&](std::size_t index, std::size_t item) {
            Slot& slot = slots_[index];
            if (std::exchange(slot.stamp, 0) != 0) {
                slot.end_history();
            }
            slot.open = items.weights[item];
            slot.records += items.copies;
            slot.total.add(slot.open * static_cast<double>(items.copies));
            slot.end_history(items.copies);
        });
    }
    const Survey weights = survey(items.weights);
    if (weights.is_tame()) {
        total_.add(items.weights, weights, items.owners);
    }
    for_each_score(
        items, !weights.is_tame(), [&, first_stamp = stamp_](std::size_t index, std::size_t item) {
            Slot& slot = slots_[index];
            const double weight = items.weights[item];
            if (const std::uint64_t stamp = first_stamp + items.owners[item]; slot.stamp != stamp) {
                if (std::exchange(slot.stamp, stamp) != 0) {
                    slot.end_history();
                }
                slot.open = 0;
            }
            slot.open += weight;
            slot.total.add(weight);
            ++slot.records;
        });
    stamp_ += items.weights.size();
}

void Accumulator::add_to_batch(const Items& items) {
    if (items.batch != batch_) {
        end_batch();
        batch_ = items.batch;
    }
    const auto copies = static_cast<double>(items.copies);
    for_each_score(items, true, [&](std::size_t index, std::size_t item) {
        Slot& slot = slots_[index];
        if (std::exchange(slot.stamp, 1) == 0) {
            touched_.push_back(static_cast<std::uint32_t>(index));
        }
        slot.open += items.weights[item] * copies;
        slot.total.add(items.weights[item] * copies);
        slot.records += items.copies;
    });
}

// A batch comes again with each writer.
void Accumulator::end_batch() {
    for (const std::uint32_t index : touched_) {
        batch_sums_.push_back({index, batch_, std::exchange(slots_[index].open, 0)});
        slots_[index].stamp = 0;
    }
    touched_.clear();
    if (batch_sums_.size() > 2 * combined_) {
        combine(batch_sums_);
        combined_ = batch_sums_.size();
    }
}

void Accumulator::add_to(TallySums& sums) {
    end_batch();
    sums.batch_sums.insert(sums.batch_sums.end(), batch_sums_.begin(), batch_sums_.end());
    batch_sums_ = std::vector<BatchSum>();
    combine(sums.batch_sums);
    sums.records += records_;
    sums.slots[layout_.total()].add(total_.moments());
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        Slot& slot = slots_[index];
        if (slot.stamp != 0) {
            slot.end_history();
        }
        const Real distance = (slot.total.sum - Real{slot.origin} * slot.scored) + slot.total.lost;
        sums.slots[index].add(
            {slot.records, slot.scored, slot.total.value(),
             slot.scored == 0 ? 0 : slot.squares - distance * distance / slot.scored});
    }
}

}  // namespace hlog::analysis
