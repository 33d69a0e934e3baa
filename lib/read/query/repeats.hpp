#pragma once

// Cheap proofs that a batch holds an ID twice. They may miss a repeat, but never invent one.
// `Reader::verify` finds all repeats, with a `RepeatFinder`.

#include <cstdint>
#include <optional>

#include <hlog/scan.hpp>

#include "model/layout.hpp"
#include "read/query/index_walk.hpp"

namespace hlog::read {

/// Whether two histories of a keyed chunk, with records or without, have one ID. Its runs of
/// empty histories must ascend, as those of a block do.
bool has_repeats(const Chunk& chunk, const Layout& layout);

/// A batch in which, by the index alone, the ranges of `query` select some ID twice. Leaves out
/// the blocks that were dropped. Needs 24 MiB at most.
std::optional<std::uint64_t> batch_with_repeats(const std::shared_ptr<detail::Source>& source,
                                                const Query& query);

}  // namespace hlog::read
