#pragma once

// An open run has no index, and an entry for each of its blocks is too much for every rank of a
// job to hold. A bundle stands in for an index frame: it has an entry like one, and lists its
// blocks in a few bytes each. Their entries are read from their frame headers when needed.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "read/open/log_file.hpp"
#include "read/open/run.hpp"

namespace hlog::read {

struct BundledBlock {
    format::BlockId id;
    std::uint64_t offset = 0;
};

inline constexpr std::size_t bundle_blocks = 128;

/// Adds `blocks`, which are in stored order and at most `bundle_blocks`, to the top of `run`.
void add_bundle(std::span<const format::Entry> blocks, const Layout& layout, Run& run);

/// The blocks under `bundle`, an entry at the top of `run`.
std::vector<BundledBlock> blocks_of(const format::Entry& bundle, const Run& run);

/// Raises `ErrorCode::damaged` unless the block's header is still there.
format::Entry read_entry(const BundledBlock& block, const LogFile& log);

}  // namespace hlog::read
