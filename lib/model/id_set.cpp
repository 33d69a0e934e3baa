#include "model/id_set.hpp"

#include <algorithm>
#include <bit>

#include "model/message.hpp"

namespace hlog {

void push_id(std::vector<IdRun>& runs, std::uint64_t id) {
    if (!runs.empty() && id >= last_id(runs.back())) {
        IdRun& run = runs.back();
        const std::uint64_t step = id - last_id(run);
        if (run.count == 1 || step == run.stride) {
            run.stride = step;
            ++run.count;
            return;
        }
    }
    runs.push_back({id, 0, 1});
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

IdCollector::IdCollector(const Range& range, std::uint64_t count,
                         std::function<void(std::uint64_t)> repeated)
    : range_(range), repeated_(std::move(repeated)) {
    const std::uint64_t words = (range.last - range.first) / 64 + 1;
    if (range.first <= range.last && words <= count) {
        bitmap_.resize(words);
    }
}

void IdCollector::add(std::uint64_t id) {
    if (!range_.contains(id)) {
        raise(ErrorCode::damaged, "ID ", id, " lies outside the range that the index gives");
    }
    list_.push_back(id);
    if (!bitmap_.empty()) {
        // Shuffled IDs miss the cache. Those of a short list wait for their words together.
        __builtin_prefetch(&bitmap_[(id - range_.first) / 64]);
        if (list_.size() == 256) {
            move_to_bitmap();
        }
    }
}

void IdCollector::move_to_bitmap() {
    for (const std::uint64_t id : list_) {
        std::uint64_t& word = bitmap_[(id - range_.first) / 64];
        const std::uint64_t bit = std::uint64_t{1} << ((id - range_.first) % 64);
        if ((word & bit) != 0) {
            repeated_(id);
        }
        word |= bit;
    }
    list_.clear();
}

void IdCollector::add(const IdRun& run) {
    for (std::uint64_t i = 0; i < run.count; ++i) {
        add(run.first + i * run.stride);
    }
}

void IdCollector::finish() {
    if (!bitmap_.empty()) {
        move_to_bitmap();
    }
    std::sort(list_.begin(), list_.end());
    for (std::size_t i = 1; i < list_.size(); ++i) {
        if (list_[i] == list_[i - 1]) {
            repeated_(list_[i]);
        }
    }
    list_.erase(std::unique(list_.begin(), list_.end()), list_.end());
}

std::vector<IdRun> IdCollector::runs() const {
    std::vector<IdRun> runs;
    for (const std::uint64_t id : list_) {
        push_id(runs, id);
    }
    for (std::size_t i = 0; i < bitmap_.size(); ++i) {
        for (std::uint64_t word = bitmap_[i]; word != 0; word &= word - 1) {
            push_id(runs, range_.first + i * 64 + std::countr_zero(word));
        }
    }
    return runs;
}

}  // namespace hlog
