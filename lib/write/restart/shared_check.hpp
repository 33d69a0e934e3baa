#pragma once

#include <cstdint>
#include <memory>

#include "write/restart/finished_ids.hpp"
#include "write/restart/shared_run.hpp"

namespace hlog::write {

/// Collective. A view of `file`, of one size on all ranks, that goes on with zeros up to `bytes`.
std::shared_ptr<const io::File> padded_to(Group& group, const io::File& file, std::uint64_t bytes);

// Both are collective, and set `kept` in the blocks of `frames`. They come to the same result as a
// single reader, while each rank reads an even share.

/// As `Check::tails`.
void check_tails(Group& group, const read::LogFile& log, const read::Run& run, SharedRun& frames);

/// As `Check::all`, on a `log` whose file comes from `padded_to`. Lists the IDs of each intact
/// block that it reads, and offers it to `ids` if given.
void check_all(Group& group, const read::LogFile& log, std::uint64_t number, SharedRun& frames,
               FinishedIds* ids);

}  // namespace hlog::write
