#include "model/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <thread>
#include <vector>

#include "model/message.hpp"

namespace hlog {

std::size_t threads_for(std::uint64_t bytes) {
    constexpr std::uint64_t bytes_for_a_thread = 16 << 20;
    cpu_set_t allowed;
    const std::uint64_t processors = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                         ? CPU_COUNT(&allowed)
                                         : std::thread::hardware_concurrency();
    return std::clamp<std::uint64_t>(std::min(bytes / bytes_for_a_thread, processors), 1, 16);
}

void run_threads(std::size_t count, const std::function<void(std::size_t)>& work,
                 const std::function<void()>& report) {
    if (count == 1) {
        return work(0);
    }
    std::atomic<bool> failed = false;
    std::exception_ptr first_failure;
    const auto noting_failure = [&](const auto& step) {
        try {
            step();
        } catch (...) {
            if (!failed.exchange(true)) {
                first_failure = std::current_exception();
            }
        }
    };
    const auto run = [&](std::size_t index) {
        noting_failure([&] {
            const ProgressScope stoppable([&failed](std::uint64_t, std::uint64_t) {
                if (failed) {
                    raise(ErrorCode::aborted, "another thread has failed");
                }
            });
            work(index);
        });
    };
    std::vector<std::future<void>> threads;
    noting_failure([&] {
        threads.reserve(count);
        for (std::size_t index = 0; index < count; ++index) {
            threads.push_back(std::async(std::launch::async, run, index));
        }
        for (const std::future<void>& thread : threads) {
            do {
                report();
            } while (thread.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready);
        }
    });
    threads.clear();  // Waits for them.
    if (first_failure) {
        std::rethrow_exception(first_failure);
    }
}

}  // namespace hlog
