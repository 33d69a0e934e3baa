#pragma once

#include <cstdint>
#include <vector>

#include "read/open/run.hpp"
#include "read/open/survey.hpp"

namespace hlog::read {

/// How much of what a crash may have torn is read while opening.
enum class Check : std::uint8_t {
    tails,  ///< Each writer's last block, and more while it is cheap.
    all,
};

/// Fills in the blocks of `run`, which has no footer, from `survey`: those that exist, those
/// that are torn, and in `damage` those that were synced and are gone.
void find_open_run_blocks(const LogFile& log, Survey& survey, Check check, Run& run,
                          std::vector<Damage>& damage);

}  // namespace hlog::read
