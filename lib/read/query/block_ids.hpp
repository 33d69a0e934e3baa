#pragma once

// Which histories a block has finished.

#include <cstdint>
#include <utility>
#include <vector>

#include "model/id_set.hpp"
#include "read/open/log_file.hpp"

namespace hlog::read {

/// Replaces `runs` with the IDs of a keyed block's histories, with records or without, and each as
/// often as it occurs. Takes a step for each history with records, and for each run of empty ones.
void list_ids(const Block& block, const Layout& layout, std::vector<IdRun>& runs);

/// A run and its batch, in a few bytes, for a message or a temporary file.
void put_run(format::Encoder& out, std::uint64_t batch, const IdRun& run);
std::pair<std::uint64_t, IdRun> take_run(format::Decoder& in);

}  // namespace hlog::read
