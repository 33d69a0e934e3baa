#include "write/flush_timer.hpp"

#include <algorithm>
#include <chrono>

#include "write/open_log.hpp"
#include "write/workers.hpp"

namespace hlog::write {

FlushTimer::FlushTimer(const detail::OpenLog& log)
    : thread_(start_thread("flush_interval", [this, &log] { run(log); })) {}

FlushTimer::~FlushTimer() {
    {
        const std::lock_guard lock(mutex_);
        ending_ = true;
    }
    wake_.notify_one();
    thread_.join();
}

void FlushTimer::run(const detail::OpenLog& log) {
    const double interval = log.options.flush_interval;
    const double lead = std::min(interval / 16, 0.1);  // Covers a late wake-up.
    std::unique_lock lock(mutex_);
    while (!ending_) {
        const double now = log.backend->elapsed();
        double pause = std::min(interval - lead, 3600.0);
        for (const auto& stream : log.streams) {
            const double left = stream->flush_due() - now;
            if (left <= lead) {
                stream->watch_clock();
            }
            // The second call, when the flush is due, makes up for one that an append overwrote.
            if (left > 0) {
                pause = std::min(pause, left > lead ? left - lead : left);
            }
        }
        wake_.wait_for(lock, std::chrono::duration<double>(std::max(pause, 0.001)));
    }
}

}  // namespace hlog::write
