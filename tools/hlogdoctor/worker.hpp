#pragma once

#include <string>
#include <vector>

#include "hlogdoctor/settings.hpp"

namespace hlog::doctor {

/// All probes in the order in which they run: those most likely to end a job come last.
std::vector<std::string> probe_names();

/// One rank of the MPI job. Runs the probes in rank 0's directory, and prints their findings
/// for the supervisor.
void work(Settings settings);

}  // namespace hlog::doctor
