#include "write/workers.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "model/message.hpp"

namespace hlog::write {
namespace {

class ThreadPool final : public Workers {
public:
    ThreadPool(std::size_t threads, Load load) : most_threads_(threads), load_(load) {
        threads_.reserve(threads);
    }

    ~ThreadPool() override {
        {
            const std::lock_guard lock(mutex_);
            ending_ = true;
        }
        posted_.notify_all();
        for (std::thread& thread : threads_) {
            thread.join();
        }
    }

    void post(std::function<void()> task) override {
        {
            const std::lock_guard lock(mutex_);
            if (threads_.size() < most_threads_ && threads_.size() <= tasks_.size()) {
                threads_.push_back(start_thread("writing in the background", [this] { serve(); }));
            }
            tasks_.push_back({std::move(task)});
        }
        posted_.notify_one();
    }

    std::size_t wait(std::size_t pending) override {
        std::unique_lock lock(mutex_);
        finished_.wait(lock, [&] { return failure_ ? running_ == 0 : tasks_.size() <= pending; });
        if (failure_) {
            raise(*failure_);
        }
        return tasks_.size();
    }

private:
    struct Task {
        std::function<void()> run;
        bool done = false;
    };

    [[nodiscard]] bool may_start() const {
        return !failure_ && started_ < std::min(tasks_.size(), most_threads_);
    }

    void serve() {
        if (load_ == Load::computing) {
            // The thread gets its share of a busy core, but does not displace the one that woke it.
            const sched_param no_priority{};
            ::pthread_setschedparam(::pthread_self(), SCHED_BATCH, &no_priority);
        }
        std::unique_lock lock(mutex_);
        while (true) {
            posted_.wait(lock, [this] { return ending_ || may_start(); });
            if (ending_) {
                return;
            }
            Task& task = tasks_[started_++];
            ++running_;
            if (may_start()) {
                posted_.notify_one();  // The end of the oldest task can make room for several.
            }
            lock.unlock();
            std::optional<Error> failure = failure_of(task.run);
            lock.lock();
            --running_;
            task.done = true;
            if (failure && !failure_) {
                failure_ = std::move(failure);
            }
            for (; !tasks_.empty() && tasks_.front().done; --started_) {
                tasks_.pop_front();
            }
            finished_.notify_one();
        }
    }

    std::size_t most_threads_;
    Load load_;
    std::vector<std::thread> threads_;
    std::mutex mutex_;  ///< Guards all that follows.
    std::condition_variable posted_;
    std::condition_variable finished_;
    std::deque<Task> tasks_;   ///< From the oldest that is not done.
    std::size_t started_ = 0;  ///< Of `tasks_`.
    std::size_t running_ = 0;
    std::optional<Error> failure_;
    bool ending_ = false;
};

}  // namespace

std::unique_ptr<Workers> make_thread_pool(std::size_t threads, Load load) {
    return std::make_unique<ThreadPool>(threads, load);
}

std::thread start_thread(const char* purpose, std::function<void()> work) {
    // A thread inherits the mask of the one that starts it.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    std::thread thread;
    const auto failure = failure_of([&] { thread = std::thread(std::move(work)); });
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (failure) {
        raise(ErrorCode::limit, "cannot start the thread for ", purpose, ": ", failure->what());
    }
    return thread;
}

}  // namespace hlog::write
