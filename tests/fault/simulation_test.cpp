#include <doctest/doctest.h>

#include <cstdlib>
#include <string>

#include "fault/schedule.hpp"

namespace hlog::test {
namespace {

using Kind = sim::Step::Kind;

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
    const char* const value = std::getenv(name);
    return value == nullptr ? otherwise : std::stoull(value);
}

/// Whether some schedule fails when the steps that `sabotage` picks are left out.
bool notices(const Sabotage& sabotage) {
    Tally tally;
    for (std::uint64_t seed = 0; seed < 2000; ++seed) {
        if (!run_schedule(seed, tally, sabotage).empty()) {
            return true;
        }
    }
    return false;
}

Sabotage sync_of_rank_0(Phase in, std::uint64_t number) {
    return [=](const sim::Step& step, Phase phase, std::uint64_t earlier) {
        return step.kind == Kind::sync && step.rank == 0 && phase == in && earlier == number;
    };
}

// HLOG_SIM_SCHEDULES sets how many schedules run. HLOG_SIM_SEED sets the first, or the only one.
TEST_CASE("every promise holds in seeded schedules of failures, kills and power losses") {
    const bool has_seed = std::getenv("HLOG_SIM_SEED") != nullptr;
    const std::uint64_t first = from_environment("HLOG_SIM_SEED", 0);
    const std::uint64_t count = from_environment("HLOG_SIM_SCHEDULES", has_seed ? 1 : 500);
    Tally tally;
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
        const std::string failure = run_schedule(seed, tally);
        CHECK_MESSAGE(failure.empty(), "HLOG_SIM_SEED=", seed, "\n", failure);
    }
    if (count == 1) {
        return;
    }
    for (const std::string phase : {"create", "resume", "work", "close", "recover"}) {
        tally.insert({{"kills in " + phase, 0}, {"failures in " + phase, 0}});
    }
    for (const char* event : {"power losses", "torn blocks", "recoveries", "rollbacks", "refreshes",
                              "rollbacks refused", "writers destroyed unclosed", "uneven closes",
                              "merges", "salvages", "digests compared", "faults with io background",
                              "faults with io direct", "shared surveys"}) {
        tally.emplace(event, 0);
    }
    std::string report;
    for (const auto& entry : tally) {
        CHECK_MESSAGE(entry.second > 0, "no ", entry.first);
        report += std::to_string(entry.second) + " " + entry.first + "\n";
    }
    MESSAGE(report);
}

TEST_CASE("a seed replays step for step") {
    const auto steps = [](std::uint64_t seed) {
        std::vector<std::uint64_t> trace;
        Tally tally;
        run_schedule(seed, tally, [&](const sim::Step& step, Phase, std::uint64_t) {
            trace.insert(trace.end(), {step.rank, step.offset, step.bytes});
            return false;
        });
        return trace;
    };
    CHECK(steps(7) == steps(7));
    CHECK(steps(7) != steps(8));
}

TEST_CASE("the simulation fails when any link of the commit order is left out") {
    SUBCASE("the other ranks' sync of their blocks at close") {
        CHECK(notices([](const sim::Step& step, Phase phase, std::uint64_t) {
            return step.kind == Kind::sync && step.rank > 0 && phase == Phase::close;
        }));
    }
    SUBCASE("the sync between the footer and the slot") {
        CHECK(notices(sync_of_rank_0(Phase::close, 1)));
    }
    SUBCASE("the sync after the slot") {
        CHECK(notices(sync_of_rank_0(Phase::close, 2)));
    }
    SUBCASE("the sync before a new log gets its name") {
        CHECK(notices(sync_of_rank_0(Phase::create, 0)));
    }
    SUBCASE("the sync of the name") {
        CHECK(notices([](const sim::Step& step, Phase, std::uint64_t) {
            return step.kind == Kind::sync_name;
        }));
    }
    SUBCASE("a sync that the program asked for") {
        CHECK(notices(sync_of_rank_0(Phase::work, 0)));
    }
}

}  // namespace
}  // namespace hlog::test
