#pragma once

/// Counts what each simulated rank takes from `operator new`, which `sim_heap_dep` replaces.
/// For programs of one thread.

#include <cstddef>

#include "support/sim/scheduler.hpp"

namespace hlog::sim::heap {

inline constexpr std::size_t most_ranks = std::size_t{1} << 20;

/// The most bytes that a rank, or the code outside all ranks, has held at once since `reset`.
std::size_t peak(std::size_t rank = Scheduler::outside);

/// Makes what the rank holds now the zero from which `peak` counts.
void reset(std::size_t rank = Scheduler::outside);

}  // namespace hlog::sim::heap
