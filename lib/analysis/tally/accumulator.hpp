#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <hlog/limits.hpp>

#include "analysis/tally/sums.hpp"

namespace hlog::analysis {

/// The records or histories that a pass has come to.
struct Items {
    std::uint64_t batch = 0;
    std::uint64_t copies = 1;  ///< As `Pass::copies`.
    std::span<const std::uint32_t> owners{};
    std::vector<double> weights{};
    std::array<std::vector<std::uint32_t>, limits::axes> places{};  ///< From each axis's `Binner`.
};

/// One thread's sums, while a tally runs.
class Accumulator {
    /// It ends a history only when the next one reaches it, so a history costs its records and not
    /// the number of bins.
    struct Slot {
        std::uint64_t stamp = 0;  ///< Of the history or batch that is open; 0 while there is none.
        double open = 0;
        std::uint64_t records = 0;
        Compensated<double> total{};
        std::uint64_t scored = 0;
        double origin = 0;  ///< The sum of its first history.
        Real squares = 0;   ///< Of its histories' sums, about that.

        void end_history(std::uint64_t copies = 1);
    };

public:
    static constexpr std::size_t slot_bytes = sizeof(Slot);

    /// For a tally such as `sums`, which has its edges.
    explicit Accumulator(const TallySums& sums);

    void add(const Items& items);

    /// The last call.
    void add_to(TallySums& sums);

private:
    /// Calls `score(slot, item)` for each slot that an item counts in.
    template <class Score>
    void for_each_score(const Items& items, bool with_total, const Score& score) const;

    void add_to_histories(const Items& items);
    void add_to_batch(const Items& items);
    void end_batch();

    Slots layout_;
    std::vector<std::uint32_t> bins_;  ///< Of each axis.
    ErrorsOver errors_;
    std::vector<Slot> slots_;
    Scores total_;  ///< Takes what it can off the total's slot, since it is faster.
    std::uint64_t records_ = 0;
    std::uint64_t stamp_ = 1;

    // For errors over batches.
    std::uint64_t batch_ = 0;
    std::vector<std::uint32_t> touched_;  ///< The slots that the open batch has reached.
    std::vector<BatchSum> batch_sums_;
    std::size_t combined_ = 0;  ///< Their number when they were last combined.
};

}  // namespace hlog::analysis
