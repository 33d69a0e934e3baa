#pragma once

#include <cstdint>

#include "write/restart/finished_ids.hpp"
#include "write/restart/shared_run.hpp"

namespace hlog::write {

// Both are collective, and set `kept` in the blocks of `frames`. They come to the same result as a
// single reader, while each rank reads an even share.

/// As `Check::tails`.
void check_tails(Group& group, const read::LogFile& log, const read::Run& run, SharedRun& frames);

/// As `Check::all`, but as if zeros filled the file up to `frames_end`, as they will once it is
/// recovered. Lists the IDs of each intact block that it reads, and offers it to `ids` if given.
void check_all(Group& group, const read::LogFile& log, std::uint64_t number, SharedRun& frames,
               std::uint64_t frames_end, FinishedIds* ids);

}  // namespace hlog::write
