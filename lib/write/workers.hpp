#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <thread>

namespace hlog::write {

/// Runs tasks while their owner goes on. They start in the order in which they were posted. Once
/// one has thrown, no other starts. For one thread at a time; destroying it waits for the tasks
/// that have started.
class Workers {
public:
    virtual ~Workers() = default;

    virtual void post(std::function<void()> task) = 0;

    /// Waits until all tasks are done but the last `pending`, and returns how many of the last may
    /// still be under way. If any has thrown, waits until none runs, and raises the first error.
    virtual std::size_t wait(std::size_t pending) = 0;
};

/// What tasks spend their time on.
enum class Load : std::uint8_t { computing, waiting };

/// Workers on up to `threads` threads, each of which starts when it is first needed. No task starts
/// before the one `threads` places ahead of it is done, nor before any earlier than that.
std::unique_ptr<Workers> make_thread_pool(std::size_t threads, Load load);

/// Starts a thread that none of the program's signals go to. An error names `purpose`.
std::thread start_thread(const char* purpose, std::function<void()> work);

}  // namespace hlog::write
