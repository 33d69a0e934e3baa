#pragma once

#include "write/open_log.hpp"

namespace hlog::write {

/// Collective, with the log's file open on all ranks and locked: checks that it can be resumed,
/// recovers it if need be, and fills in the plan and rank 0's ledger for the next run. Commits
/// nothing of that run.
void prepare_resume(detail::OpenLog& log);

}  // namespace hlog::write
