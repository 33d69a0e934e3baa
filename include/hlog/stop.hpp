#pragma once

/// Lets a job notice its time limit, so that each rank can stop and close the log.

#include <hlog/export.hpp>

namespace hlog {

/// From now on, SIGTERM and SIGUSR1 do not end this process, but make `stop_requested()` true.
/// Replaces their handlers, so call it after `MPI_Init`. They still end a forked child.
HLOG_API void catch_stop_signals() noexcept;

/// Whether one of those signals has come. Thread-safe, and cheap enough to ask for each history.
/// Ranks learn of it at different times.
[[nodiscard]] HLOG_API bool stop_requested() noexcept;

}  // namespace hlog
