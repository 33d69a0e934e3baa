#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <hlog/query.hpp>
#include <hlog/scan.hpp>

namespace hlog {

inline std::uint64_t last_id(const IdRun& run) {
    return run.first + (run.count - 1) * run.stride;
}

/// Lengthens `run` by `next`, if that goes on from it in equal steps.
bool extend(IdRun& run, const IdRun& next);

/// Adds to the end of `runs`, lengthening the last run if it can.
void push_run(std::vector<IdRun>& runs, const IdRun& run);
void push_id(std::vector<IdRun>& runs, std::uint64_t id);

/// The part of `run` within `range`; its count may be 0.
IdRun clip(const IdRun& run, const Range& range);

/// `runs` ascend and do not overlap.
bool contains(std::span<const IdRun> runs, std::uint64_t id);

/// Gathers IDs in any order: in a bit for each number of their range where they are dense enough,
/// and otherwise in 8 bytes each. While it grows it may take three times that.
class IdCollector {
public:
    /// Each repeat goes to `repeated`, at the latest in `finish`.
    explicit IdCollector(std::function<void(std::uint64_t)> repeated = [](std::uint64_t /*id*/) {})
        : repeated_(std::move(repeated)) {}

    void add(std::uint64_t id);
    void add(const IdRun& run);

    /// Reports the remaining repeats.
    void finish();

    /// After `finish`: visits the distinct IDs, ascending.
    void for_each_run(const std::function<void(const IdRun&)>& visit) const;

private:
    [[nodiscard]] bool covers(std::uint64_t id) const {
        return id / 64 - first_word_ < bitmap_.size();
    }
    void set(std::uint64_t word, std::uint64_t bits);
    void mark(std::vector<std::uint64_t>& ids);
    void widen_bitmap();

    static constexpr std::size_t shortest_wait = 64;

    std::function<void(std::uint64_t)> repeated_;
    std::uint64_t first_word_ = 0;
    std::vector<std::uint64_t> bitmap_;
    std::vector<std::uint64_t> waiting_;    ///< IDs that the bitmap covers, not yet marked.
    std::vector<std::uint64_t> list_;       ///< Those that it does not cover.
    std::size_t widen_at_ = shortest_wait;  ///< The list's size at which to try a wider bitmap.
};

}  // namespace hlog
