#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "fault/model.hpp"
#include "fault/schedule.hpp"

namespace hlog::test {

/// What the jobs of one schedule share. Their task is to finish each ID once in each batch.
struct Campaign {
    static constexpr const char* log = "run.hlog";

    Campaign(std::uint64_t seed, Tally& its_tally, const Sabotage& its_sabotage)
        : random(seed), tally(its_tally), sabotage(its_sabotage) {}

    /// Notes a failure without raising, since the writer would catch that.
    void expect(bool holds, const std::string& otherwise) {
        if (!holds && failure.empty()) {
            failure = otherwise;
        }
    }

    /// An open or a recovery has just returned.
    void commit();

    /// Whether the log holds every ID of the batches below `end`.
    [[nodiscard]] bool complete_below(std::uint64_t end) const;

    /// The history that `job` computes.
    [[nodiscard]] History compute(Identity identity, std::uint32_t job);

    sim::Random random;
    Tally& tally;
    const Sabotage& sabotage;
    std::uint64_t batches = random.between(1, 4);
    std::uint64_t ids = random.one_in(20) ? 400 : random.between(1, 40);
    /// If set, every attempt at a history gives the same records, which follow from this.
    /// Otherwise they tell the attempts apart.
    std::optional<std::uint64_t> physics_seed =
        random.one_in(2) ? std::optional(random.next()) : std::nullopt;
    Compression compression = std::array{Compression::none, Compression::none, Compression::fast,
                                         Compression::small}[random.below(4)];
    bool several_tables = random.one_in(3);

    sim::Disk disk;
    Model model;
    std::uint32_t jobs = 0;
    std::uint64_t unnamed_bits = 0;
    bool must_exist = false;
    bool must_be_closed = false;
    /// All writers have ended the batches below these, and have flushed or synced since.
    std::uint64_t ended_flushed = 0;
    std::uint64_t ended_synced = 0;
    /// The last job's close, if it got that far, ended the batches below this, complete or not.
    std::uint64_t ended_by_close = 0;
    std::string story;
    std::string failure;
};

/// Runs one job of the campaign. The `last` meets no fault and finishes the task.
void run_job(Campaign& campaign, bool last);

/// Puts a merged copy of the log in its place, perhaps after damaging a block.
void merge_log(Campaign& campaign);

}  // namespace hlog::test
