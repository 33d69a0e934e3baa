#pragma once

#include <mpi.h>

#include <map>
#include <mutex>
#include <string>

namespace hlog::mpi {

/// Raises `ErrorCode::io` with MPI's own words unless `result` is `MPI_SUCCESS`.
void check(int result, const char* action);

std::string error_text(int result);

/// Whether MPI is between `MPI_Init` and `MPI_Finalize`.
bool is_running();

/// Keeps hlog's independent MPI calls within the thread level that MPI provides.
class ThreadGate {
public:
    /// MPI must be running.
    ThreadGate();

    [[nodiscard]] bool any_thread_may_call() const { return level_ >= MPI_THREAD_SERIALIZED; }
    [[nodiscard]] bool threads_may_call_at_once() const { return level_ >= MPI_THREAD_MULTIPLE; }
    [[nodiscard]] bool this_thread_may_call() const;

    /// Hold this during a call. Raises if this thread may not make one.
    [[nodiscard]] std::unique_lock<std::mutex> enter() const;

private:
    int level_ = MPI_THREAD_SINGLE;
};

/// The user's MPI-IO hints, and those that hlog depends on.
class Hints {
public:
    explicit Hints(const std::map<std::string, std::string>& hints);
    Hints(const Hints&) = delete;
    Hints& operator=(const Hints&) = delete;
    ~Hints() { MPI_Info_free(&info_); }

    [[nodiscard]] MPI_Info get() const { return info_; }

private:
    MPI_Info info_ = MPI_INFO_NULL;
};

}  // namespace hlog::mpi
