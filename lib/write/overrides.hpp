#pragma once

// The environment variable HLOG_OPTIONS, by which a user tunes a program without recompiling it.

#include <hlog/options.hpp>

#include "write/group.hpp"

namespace hlog::write {

/// Collective. Changes `options` as rank 0's variable says, or raises on all ranks.
void override_options(Group& group, Options& options);

}  // namespace hlog::write
