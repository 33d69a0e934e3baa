#pragma once

#include "write/open_log.hpp"

namespace hlog::write {

/// On rank 0, with the log's file open and locked: checks that it can be resumed, recovers it if
/// need be, and fills in the plan and the ledger for the next run. Commits nothing of that run.
void prepare_resume(detail::OpenLog& log);

}  // namespace hlog::write
