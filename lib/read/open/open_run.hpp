#pragma once

// Decides which blocks of a run without a footer exist, which are torn, and which are lost.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "read/open/run.hpp"
#include "read/open/survey.hpp"

namespace hlog::read {

/// How much of what a crash may have torn is read while opening.
enum class Check : std::uint8_t {
    /// Each writer's unsynced blocks from the last back, until `tail_bytes` of them are intact.
    /// Also the first `cheap_bytes`, taking the writers in order and each from its last block back.
    tails,
    tails_and_holes,  ///< Likewise, but a scan of a remote file skips no part of an extent.
    all,
};

/// Small logs are checked whole, so that their counts are right at once even after a power loss.
inline constexpr std::uint64_t cheap_bytes = std::uint64_t{32} << 20;

/// A kill can tear no block that this many bytes of its writer's intact blocks follow.
inline std::uint64_t tail_bytes(const format::RunStart& run) {
    return run.io == Io::direct ? format::unordered_bytes : 1;
}

/// What an intact block counts towards that. One without a payload counts too.
inline std::uint64_t tail_weight(const Survey::FoundBlock& block) {
    return std::max<std::uint64_t>(block.entry.bytes, 1);
}

/// Blocks of one writer that are kept, with none missing between them. Sequence number 0 stands
/// for the markers before the first block.
struct Stretch {
    Range sequences;
    std::optional<std::uint64_t> first_id;  ///< The lowest of the first block.
    std::optional<std::uint64_t> last_id;   ///< The highest of the last block.
    std::uint64_t open_batch = 0;           ///< The highest that their frames give.
};

std::vector<Stretch> stretches_of(const Survey::WriterFrames& writer);

/// How many of the writer's blocks up to its mark were found.
std::uint64_t synced_blocks_found(const Survey::WriterFrames& writer);

/// Notes the blocks of writer `id` that lie in none of `stretches`, which ascend: as torn in
/// `run`, or in `damage` if they were synced. Uses only `last` and `previous_mark` of `writer`.
/// Returns the batch that the writer is known to have reached.
std::uint64_t note_gaps(std::uint64_t id, const Survey::WriterFrames& writer,
                        std::span<const Stretch> stretches, Run& run, std::vector<Damage>& damage);

/// Fills in the blocks of `run`, which has no footer, from `survey`: those that exist, those
/// that are torn, and in `damage` those that were synced and are gone.
void find_open_run_blocks(const LogFile& log, Survey& survey, Check check, Run& run,
                          std::vector<Damage>& damage);

}  // namespace hlog::read
