#include "model/id_set.hpp"

#include <algorithm>
#include <bit>

namespace hlog {

bool extend(IdRun& run, const IdRun& next) {
    const std::uint64_t step = next.first - last_id(run);
    if (next.first < last_id(run) || (run.count > 1 && step != run.stride) ||
        (next.count > 1 && step != next.stride)) {
        return false;
    }
    run.stride = step;
    run.count += next.count;
    return true;
}

void push_run(std::vector<IdRun>& runs, const IdRun& run) {
    if (runs.empty() || !extend(runs.back(), run)) {
        runs.push_back(run);
    }
}

void push_id(std::vector<IdRun>& runs, std::uint64_t id) {
    push_run(runs, {id, 0, 1});
}

IdRun clip(const IdRun& run, const Range& range) {
    if (run.first > range.last || last_id(run) < range.first) {
        return {};
    }
    if (run.stride == 0) {
        return run;
    }
    const std::uint64_t begin =
        run.first >= range.first ? 0 : (range.first - run.first - 1) / run.stride + 1;
    const std::uint64_t end = (std::min(range.last, last_id(run)) - run.first) / run.stride + 1;
    return {run.first + begin * run.stride, run.stride, end - begin};
}

bool contains(std::span<const IdRun> runs, std::uint64_t id) {
    const auto after = std::partition_point(runs.begin(), runs.end(),
                                            [id](const IdRun& run) { return run.first <= id; });
    return after != runs.begin() && clip(after[-1], Range{id}).count != 0;
}

void IdCollector::add(std::uint64_t id) {
    if (covers(id)) {
        // Shuffled IDs miss the cache. Those of a short list wait for their words together.
        __builtin_prefetch(&bitmap_[id / 64 - first_word_]);
        waiting_.push_back(id);
        if (waiting_.size() == 256) {
            mark(waiting_);
        }
    } else {
        list_.push_back(id);
        if (list_.size() >= widen_at_) {
            widen_bitmap();
        }
    }
}

void IdCollector::add(const IdRun& run) {
    for (std::uint64_t id = run.first, left = run.count; left != 0;) {
        std::uint64_t taken = 1;
        if (run.stride == 1 && covers(id)) {
            taken = std::min(left, 64 - id % 64);
            set(id / 64, UINT64_MAX >> (64 - taken) << (id % 64));
        } else {
            add(id);
        }
        id += taken * run.stride;
        left -= taken;
    }
}

void IdCollector::set(std::uint64_t word, std::uint64_t bits) {
    std::uint64_t& stored = bitmap_[word - first_word_];
    for (std::uint64_t again = stored & bits; again != 0; again &= again - 1) {
        repeated_(64 * word + std::countr_zero(again));
    }
    stored |= bits;
}

void IdCollector::mark(std::vector<std::uint64_t>& ids) {
    for (const std::uint64_t id : ids) {
        set(id / 64, std::uint64_t{1} << (id % 64));
    }
    ids.clear();
}

void IdCollector::widen_bitmap() {
    const auto [low, high] = std::ranges::minmax(list_);
    const bool fresh = bitmap_.empty();
    const std::uint64_t first = fresh ? low / 64 : std::min(low / 64, first_word_);
    const std::uint64_t end = std::max(high / 64 + 1, first_word_ + bitmap_.size());
    if (end - first > bitmap_.size() + list_.size()) {
        widen_at_ = 2 * list_.size();
        return;
    }
    std::vector<std::uint64_t> wider(end - first);
    std::ranges::copy(bitmap_, wider.data() + (fresh ? 0 : first_word_ - first));
    bitmap_ = std::move(wider);
    first_word_ = first;
    mark(list_);
    list_.shrink_to_fit();
    widen_at_ = std::max(shortest_wait, bitmap_.size() / 4);
}

void IdCollector::finish() {
    mark(waiting_);
    std::sort(list_.begin(), list_.end());
    for (std::size_t i = 1; i < list_.size(); ++i) {
        if (list_[i] == list_[i - 1]) {
            repeated_(list_[i]);
        }
    }
    list_.erase(std::unique(list_.begin(), list_.end()), list_.end());
}

void IdCollector::for_each_run(const std::function<void(const IdRun&)>& visit) const {
    IdRun run{0, 0, 0};
    const auto take = [&](const IdRun& next) {
        if (run.count == 0) {
            run = next;
        } else if (!extend(run, next)) {
            visit(std::exchange(run, next));
        }
    };
    auto listed = list_.begin();
    for (; listed != list_.end() && *listed / 64 < first_word_; ++listed) {
        take({*listed, 0, 1});
    }
    for (std::size_t i = 0; i < bitmap_.size(); ++i) {
        // Adding its lowest bit to a word clears its lowest row of ones.
        for (std::uint64_t word = bitmap_[i]; word != 0; word &= word + (word & (0 - word))) {
            const int start = std::countr_zero(word);
            take({64 * (first_word_ + i) + start, 1,
                  static_cast<std::uint64_t>(std::countr_one(word >> start))});
        }
    }
    for (; listed != list_.end(); ++listed) {
        take({*listed, 0, 1});
    }
    if (run.count != 0) {
        visit(run);
    }
}

}  // namespace hlog
