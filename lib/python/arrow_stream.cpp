/// Guards an Arrow stream against a thread that reads ahead, as one of pyarrow's does for DuckDB.
///
/// That thread reads as fast as it can, so a slow query would come to hold the whole log. It also
/// outlives a query with a LIMIT, and if it then asks for the GIL while Python exits, the process
/// hangs or aborts.

#include <pthread.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>

#include "python/bindings.hpp"

namespace hlog::python {

namespace {

// These two are laid out as Arrow's C interface says.
struct ArrowArray {
    std::array<std::int64_t, 5> counts;
    std::array<void*, 3> buffers_children_dictionary;
    void (*release)(ArrowArray*);
    void* private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(ArrowArrayStream*, void* out);
    int (*get_next)(ArrowArrayStream*, ArrowArray* out);
    const char* (*get_last_error)(ArrowArrayStream*);
    void (*release)(ArrowArrayStream*);
    void* private_data;
};

/// Keeps other threads out of Python once that begins to exit.
class Gate {
public:
    /// Never destroyed, since those threads may outlive static objects.
    static Gate*& instance() {
        static Gate* gate = new Gate;
        return gate;
    }

    /// Returns what `call` does, or ECANCELED once the gate is shut.
    template <class Call>
    int pass(Call call) {
        std::unique_lock lock(mutex_);
        if (shut_ && std::this_thread::get_id() != exiting_thread_) {
            return ECANCELED;
        }
        ++inside_;
        lock.unlock();
        const int result = call();
        lock.lock();
        --inside_;
        left_.notify_all();
        return result;
    }

    /// Waits for the calls that are under way.
    void shut() {
        std::unique_lock lock(mutex_);
        shut_ = true;
        exiting_thread_ = std::this_thread::get_id();
        left_.wait(lock, [this] { return inside_ == 0; });
    }

private:
    std::mutex mutex_;
    std::condition_variable left_;
    std::size_t inside_ = 0;
    bool shut_ = false;
    std::thread::id exiting_thread_;
};

/// Counts the batches of one stream that its consumer still holds.
class Backlog : public std::enable_shared_from_this<Backlog> {
public:
    /// Waits while there are too many. A consumer may mean to keep them, so each wait that is in
    /// vain doubles the allowance, and is short unless it has given some back.
    void wait_for_room() {
        std::unique_lock lock(mutex_);
        const std::chrono::milliseconds patience{any_returned_ ? 1000 : 100};
        if (!returned_.wait_for(lock, patience, [this] { return held_ < allowance_; })) {
            allowance_ *= 2;
        }
    }

    /// Counts `batch` until it is released.
    void lend(ArrowArray& batch) {
        const std::lock_guard lock(mutex_);
        ++held_;
        batch.private_data = new Loan{batch, shared_from_this()};
        batch.release = [](ArrowArray* self) {
            const std::unique_ptr<Loan> loan(static_cast<Loan*>(self->private_data));
            loan->batch.release(&loan->batch);
            loan->backlog->take_back();
            self->release = nullptr;
        };
    }

private:
    struct Loan {
        ArrowArray batch;
        std::shared_ptr<Backlog> backlog;
    };

    void take_back() {
        const std::lock_guard lock(mutex_);
        --held_;
        any_returned_ = true;
        returned_.notify_all();
    }

    std::mutex mutex_;
    std::condition_variable returned_;
    std::size_t held_ = 0;
    std::size_t allowance_ = 8;
    bool any_returned_ = false;
};

struct GuardedStream {
    static GuardedStream* of(ArrowArrayStream* self) {
        return static_cast<GuardedStream*>(self->private_data);
    }

    static int get_schema(ArrowArrayStream* self, void* out) {
        return of(self)->inner.get_schema(&of(self)->inner, out);
    }

    static int get_next(ArrowArrayStream* self, ArrowArray* out) {
        return Gate::instance()->pass([&stream = *of(self), out] {
            // A thread of Python's own asks only for what it wants now.
            if (PyGILState_GetThisThreadState() == nullptr) {
                stream.backlog->wait_for_room();
            }
            const int error = stream.inner.get_next(&stream.inner, out);
            if (error == 0 && out->release != nullptr) {
                stream.backlog->lend(*out);
            }
            return error;
        });
    }

    static const char* get_last_error(ArrowArrayStream* self) {
        const char* const text = of(self)->inner.get_last_error(&of(self)->inner);
        return text != nullptr ? text : "Python is exiting";
    }

    static void release(ArrowArrayStream* self) {
        const std::unique_ptr<GuardedStream> stream(of(self));
        Gate::instance()->pass([&inner = stream->inner] {
            inner.release(&inner);
            return 0;
        });
        self->release = nullptr;
    }

    ArrowArrayStream inner;
    std::shared_ptr<Backlog> backlog = std::make_shared<Backlog>();
};

}  // namespace

void bind_arrow_stream(pybind11::module_& module) {
    // The threads that were inside do not come along into a forked child.
    ::pthread_atfork(nullptr, nullptr, [] { Gate::instance() = new Gate; });
    module.def("guard_stream", [](const pybind11::capsule& capsule) {
        auto& stream = *capsule.get_pointer<ArrowArrayStream>();
        stream = {GuardedStream::get_schema, GuardedStream::get_next, GuardedStream::get_last_error,
                  GuardedStream::release, new GuardedStream{stream}};
    });
    module.def(
        "shut_streams", [] { Gate::instance()->shut(); },
        pybind11::call_guard<pybind11::gil_scoped_release>());
}

}  // namespace hlog::python
