#pragma once

#include <cstddef>
#include <functional>

#include "write/group.hpp"

namespace hlog::write {

/// Runs `work` on `threads` threads that stand in for the ranks of a job, as `run_threads` does.
void run_as_group(std::size_t threads, const std::function<void(Group&)>& work);

}  // namespace hlog::write
