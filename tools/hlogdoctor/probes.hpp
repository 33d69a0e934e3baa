#pragma once

/// The probes. Each is collective over `MPI_COMM_WORLD`, works in `Settings::directory`, and
/// either raises `hlog::Error` on all ranks or returns what rank 0 is to report.

#include <hlog/options.hpp>

#include "hlogdoctor/finding.hpp"
#include "hlogdoctor/job.hpp"
#include "hlogdoctor/settings.hpp"

namespace hlog::doctor {

struct Outcome {
    Verdict verdict = Verdict::ok;
    std::string text;
    std::vector<Finding> more{};  ///< Details and advice.
};

// These ask MPI and the file system directly.

Outcome probe_locks(const Settings& settings);
Outcome probe_windows(const Settings& settings);
Outcome probe_progress(const Settings& settings);
Outcome probe_large_transfers(const Settings& settings);

// These write logs.

Outcome probe_allocator(const Settings& settings, AllocatorKind allocator);
Outcome probe_sync(const Settings& settings);

// These time logs.

Outcome probe_bandwidth(const Settings& settings);
Outcome probe_options(const Settings& settings);

}  // namespace hlog::doctor
