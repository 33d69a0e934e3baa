#pragma once

#include "hlogdoctor/settings.hpp"

namespace hlog::doctor {

/// Runs the probes in other processes, reports, and returns the exit code. Never calls MPI, so
/// it outlives a probe that aborts or hangs.
int supervise(const Settings& settings);

}  // namespace hlog::doctor
