#pragma once

// What it takes to resume, recover or replace a log that another job has written.

#include <cstdint>

#include "format/run.hpp"
#include "io/file.hpp"

namespace hlog::write {

/// For a file on which this host sees no liveness lock. Raises `ErrorCode::busy` if a job on
/// another host may be writing it all the same: it is an unclosed log, it was written lately, and
/// the lock is not known to reach this host. The variable HLOG_ASSUME_DEAD=1 overrides that.
void refuse_if_perhaps_live(const io::File& file);

/// Takes the liveness lock of an existing file, or raises `ErrorCode::busy`.
void take_over(io::File& file);

/// Where a recovery of `run` may write, out of the way of the writes that a host which was cut off
/// may still deliver. The frames that a scan found end at `frames_end`.
std::uint64_t past_late_writes(const io::File& file, const format::Footer& run,
                               std::uint64_t frames_end);

}  // namespace hlog::write
