#pragma once

/// Following long calls, and cancelling them.

#include <cstdint>
#include <functional>

#include <hlog/export.hpp>

namespace hlog {

/// Told now and then that `done` of `total` units of work are behind; `total` is 0 if unknown.
/// It may throw to cancel the work.
using Progress = std::function<void(std::uint64_t done, std::uint64_t total)>;

/// While it lives, every call that this thread makes to read a log reports to `progress`, on this
/// thread and about once for each block: opening, scans, counts, digests, `verify`, tallies,
/// `diff`, `recover` and the rest. Calls that cannot measure their work report 0 of 0.
///
///     const ProgressScope scope([&](std::uint64_t done, std::uint64_t total) {
///         if (cancelled) throw Error(ErrorCode::aborted, "cancelled");
///     });
///     reader.verify();
///
/// To cancel, throw an `Error` with `ErrorCode::aborted`, which the call then raises. A reader
/// stays usable, but a cancelled `Scan` does not. Scopes nest, and only the innermost is told.
class HLOG_API ProgressScope {
public:
    explicit ProgressScope(Progress progress);
    ProgressScope(const ProgressScope&) = delete;
    ProgressScope& operator=(const ProgressScope&) = delete;
    ~ProgressScope();

private:
    friend class Task;

    Progress progress_;
    ProgressScope* outer_;
    std::uint64_t done_ = 0;
    std::uint64_t total_ = 0;
    bool measured_ = false;  ///< A call is under way that counts `done_`.
};

}  // namespace hlog
