#pragma once

#include <cstddef>
#include <memory>

#include "support/sim/random.hpp"
#include "write/workers.hpp"

namespace hlog::sim {

/// Workers without threads. Their tasks run inside their owner's calls, at random times and in
/// any order that so many `threads` allow. `random` must outlive them.
std::unique_ptr<write::Workers> make_workers(std::size_t threads, Random& random);

}  // namespace hlog::sim
