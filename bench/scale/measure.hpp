#pragma once

#include <cstdint>

#include <hlog/options.hpp>

#include "support/sim/network.hpp"

namespace hlog::bench {

/// How IDs are dealt out to writers.
enum class Ids : std::uint8_t {
    contiguous,
    round_robin,
    dynamic,  ///< In chunks of half a block, to writers that come in a new random order each time.
};

struct ScaleCase {
    std::uint64_t writers = 100;
    std::uint64_t blocks_each = 100;
    Ids ids = Ids::contiguous;
    AllocatorKind allocator = AllocatorKind::fetch_add;
};

/// Each is the most of any rank, or of any of the lookups.
struct ScaleFigures {
    sim::Traffic close;
    std::uint64_t heap_bytes = 0;
    std::uint64_t index_bytes = 0;         ///< All that is not a block.
    std::uint64_t lookup_index_bytes = 0;  ///< Read to open the log and find one history.
    std::uint64_t lookup_blocks = 0;
};

/// Writes and closes a log on simulated ranks, then looks histories up. Raises if one is wrong.
ScaleFigures measure(const ScaleCase& scale);

}  // namespace hlog::bench
