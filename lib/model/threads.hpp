#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "model/task.hpp"

namespace hlog {

/// How many threads pay for reading `bytes`: one for a small file, and at most one for each
/// processor that this process may use, up to 16.
std::size_t threads_for(std::uint64_t bytes);

/// Runs `work(0)` to `work(count - 1)`, each on a thread of its own unless there is just one.
/// Meanwhile this thread calls `report` now and then. Once anything throws, `Task::poll` raises in
/// the other threads, and when all have ended this throws the first exception.
void run_threads(std::size_t count, const std::function<void(std::size_t)>& work,
                 const std::function<void()>& report = Task::poll);

}  // namespace hlog
