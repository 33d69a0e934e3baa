#pragma once

/// One schedule is the life of one log: a few jobs that create, resume, roll back, recover or
/// replace it and stop early or meet faults, then one that finishes it. Between jobs it may be
/// merged or salvaged. All choices follow from the seed.

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "support/sim/job.hpp"

namespace hlog::test {

enum class Phase : std::uint8_t { create, resume, work, close, recover };

/// Picks steps to report as done without doing them. `earlier` counts the steps of the same kind
/// that the rank has taken in this phase.
using Sabotage = std::function<bool(const sim::Step&, Phase, std::uint64_t earlier)>;

/// How often each event of interest has happened.
using Tally = std::map<std::string, std::uint64_t>;

/// Returns the first broken promise with the jobs that led to it, or nothing.
std::string run_schedule(std::uint64_t seed, Tally& tally, const Sabotage& sabotage = {});

}  // namespace hlog::test
