#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <optional>

#include <pybind11/pybind11.h>

#include <hlog/error.hpp>
#include <hlog/progress.hpp>

namespace hlog::python {

/// Runs Python's signal handlers now and then during a call that has released the GIL.
class SignalWatch {
public:
    /// Raises `ErrorCode::aborted` once a handler has raised, as that of Ctrl-C does.
    void check() {
        if (!raised_ && Clock::now() >= due_) {
            due_ = Clock::now() + interval;
            // Handlers run on the main thread alone, and a daemon thread may not take the GIL while
            // Python exits.
            if (::syscall(SYS_gettid) == ::getpid()) {
                const pybind11::gil_scoped_acquire held;
                if (PyErr_CheckSignals() != 0) {
                    raised_.emplace();
                }
            }
        }
        if (raised_) {
            throw Error(ErrorCode::aborted, "it was interrupted");
        }
    }

    /// With the GIL: passes on what a handler raised, if one did.
    void rethrow() {
        if (raised_) {
            raised_->restore();
            throw pybind11::error_already_set();
        }
    }

private:
    using Clock = std::chrono::steady_clock;
    static constexpr std::chrono::milliseconds interval{50};

    Clock::time_point due_ = Clock::now() + interval;
    std::optional<pybind11::error_already_set> raised_;
};

/// Runs `work` without the GIL. If it reads a log or calls `Task::poll`, Ctrl-C stops it.
template <class Work>
auto interruptible(Work&& work) {
    SignalWatch watch;
    try {
        const pybind11::gil_scoped_release released;
        const ProgressScope scope([&watch](std::uint64_t, std::uint64_t) { watch.check(); });
        return work();
    } catch (const Error&) {
        watch.rethrow();
        throw;
    }
}

}  // namespace hlog::python
