#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

namespace hlog::detail {
class OpenLog;
}

namespace hlog::write {

/// A thread that sleeps until a stream's flush is nearly due, and then makes its appends read the
/// clock. Until then they need not. It writes nothing and makes no call to MPI.
class FlushTimer {
public:
    /// Below this many seconds, waking a thread would cost more than it saves.
    static constexpr double shortest_interval = 0.01;

    /// `log` has its streams, and must outlive this.
    explicit FlushTimer(const detail::OpenLog& log);
    FlushTimer(const FlushTimer&) = delete;
    FlushTimer& operator=(const FlushTimer&) = delete;
    ~FlushTimer();

private:
    void run(const detail::OpenLog& log);

    std::mutex mutex_;
    std::condition_variable wake_;
    bool ending_ = false;
    std::thread thread_;
};

}  // namespace hlog::write
