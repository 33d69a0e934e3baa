#pragma once

/// Follows Geant4's runs, events and steps on all threads, without taking any user action's place.

#include <cstddef>
#include <cstdint>
#include <exception>

class G4Event;
class G4Step;

namespace hlog::geant4 {

/// A run that is about to begin.
struct RunPlan {
    std::size_t workers = 1;
    std::uint64_t events = 0;
    bool histories_known = true;  ///< Whether each event stands for one primary.
};

/// Hears of each run while it lives. Any call but `end_run` may throw, which fails the run.
class Listener {
public:
    Listener();
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    virtual ~Listener();

    // On the master. All listeners check a run before any begins it.
    virtual void check_run(RunPlan& plan) = 0;
    virtual void begin_run(const RunPlan& plan) = 0;
    virtual void end_run(const std::exception_ptr& failure) = 0;

    // On the thread of `worker`, which is below `RunPlan::workers`.
    /// Returns whether to kill the track.
    virtual bool step(std::size_t /*worker*/, const G4Step& /*step*/) { return false; }
    /// Not called once the run has failed.
    virtual void end_event(std::size_t /*worker*/, const G4Event& /*event*/) {}
    virtual void end_worker(std::size_t /*worker*/) {}
};

/// Whether a run has begun and not ended.
bool run_under_way();

/// The calling thread's number in that run.
std::size_t this_worker();

/// Keeps the run's first error, and has all workers stop. Outside a run it throws `error`.
void fail_run_with(const std::exception_ptr& error);

/// Runs `work`. What it throws fails the run, and does not pass through Geant4's workers.
template <class Work>
void guarded(Work&& work) {
    try {
        work();
    } catch (...) {
        fail_run_with(std::current_exception());
    }
}

}  // namespace hlog::geant4
