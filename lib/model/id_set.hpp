#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <hlog/query.hpp>
#include <hlog/scan.hpp>

namespace hlog {

inline std::uint64_t last_id(const IdRun& run) {
    return run.first + (run.count - 1) * run.stride;
}

/// Adds `id` to the end of `runs`, lengthening the last run if it can.
void push_id(std::vector<IdRun>& runs, std::uint64_t id);

/// The part of `run` within `range`; its count may be 0.
IdRun clip(const IdRun& run, const Range& range);

/// `runs` ascend and do not overlap.
bool contains(std::span<const IdRun> runs, std::uint64_t id);

/// Gathers IDs in any order, in a bit for each number of their range or 8 bytes for each ID,
/// whichever is less.
class IdCollector {
public:
    /// About `count` IDs will come, all within `range`. Each repeat goes to `repeated`, at the
    /// latest in `finish`.
    IdCollector(const Range& range, std::uint64_t count,
                std::function<void(std::uint64_t)> repeated);

    void add(std::uint64_t id);
    void add(const IdRun& run);

    /// Reports the remaining repeats.
    void finish();

    /// After `finish`: the distinct IDs, ascending.
    [[nodiscard]] std::vector<IdRun> runs() const;

private:
    void move_to_bitmap();

    Range range_;
    std::function<void(std::uint64_t)> repeated_;
    std::vector<std::uint64_t> bitmap_;
    std::vector<std::uint64_t> list_;
};

}  // namespace hlog
