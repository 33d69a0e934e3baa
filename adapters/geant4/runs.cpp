// Geant4 tells of the start and the end of runs and events by changing a thread's state. For the
// length of a run the master also slips in a worker initialisation, to get onto the workers'
// threads, and for the length of an event each of them slips in a stepping action. Both pass their
// calls on to the application's.

#include "runs.hpp"

#include <atomic>
#include <optional>
#include <utility>
#include <vector>

#include <G4EventManager.hh>
#include <G4Run.hh>
#include <G4RunManager.hh>
#include <G4StateManager.hh>
#include <G4UserSteppingAction.hh>
#include <G4UserWorkerInitialization.hh>
#include <G4VStateDependent.hh>

#include <hlog/geant4.hpp>

#include "model/message.hpp"

namespace hlog::geant4 {
namespace {

/// Changed only on the master, between runs. Never destroyed, as a listener may be a global.
std::vector<Listener*>& listeners() {
    static auto* const all = new std::vector<Listener*>;
    return *all;
}

class WorkerHook : public G4UserWorkerInitialization {
public:
    void WorkerInitialize() const override { pass(&G4UserWorkerInitialization::WorkerInitialize); }
    void WorkerStart() const override { pass(&G4UserWorkerInitialization::WorkerStart); }
    void WorkerStop() const override { pass(&G4UserWorkerInitialization::WorkerStop); }
    void WorkerRunStart() const override;
    void WorkerRunEnd() const override;

    const G4UserWorkerInitialization* application = nullptr;

private:
    void pass(void (G4UserWorkerInitialization::*call)() const) const {
        if (application != nullptr) {
            (application->*call)();
        }
    }
};

/// What the threads share during a run.
struct SharedRun {
    RunPlan plan;
    G4RunManager* master = nullptr;
    bool threaded = false;
    WorkerHook hook;
    std::atomic<std::size_t> joined = 0;
    std::atomic<std::uint64_t> events_seen = 0;
    std::atomic<bool> failed = false;
    std::exception_ptr failure;  ///< Written by the thread that sets `failed`.
};

std::optional<SharedRun> shared_run;

class StepHook : public G4UserSteppingAction {
public:
    explicit StepHook(std::size_t worker) : worker_(worker) { manager_.SetUserAction(this); }
    ~StepHook() override { manager_.SetUserAction(application_); }

    void UserSteppingAction(const G4Step* step) override {
        guarded([&] {
            bool kill = false;
            for (Listener* listener : listeners_) {
                kill |= listener->step(worker_, *step);
            }
            if (kill) {
                step->GetTrack()->SetTrackStatus(fStopAndKill);
            }
            if (application_ != nullptr) {
                application_->UserSteppingAction(step);
            }
        });
    }

private:
    const std::vector<Listener*>& listeners_ = listeners();
    std::size_t worker_;
    G4SteppingManager& manager_ =
        *G4EventManager::GetEventManager()->GetTrackingManager()->GetSteppingManager();
    G4UserSteppingAction* application_ = manager_.GetUserAction();
};

/// One on each thread. The thread's state manager owns it.
class Observer : public G4VStateDependent {
public:
    static Observer& here() { return *(instance != nullptr ? instance : instance = new Observer); }

    ~Observer() override { instance = nullptr; }

    G4bool Notify(G4ApplicationState next) override {
        const G4ApplicationState now = G4StateManager::GetStateManager()->GetCurrentState();
        if (worker && next == G4State_EventProc) {
            begin_event();
        } else if (worker && now == G4State_EventProc && next == G4State_GeomClosed) {
            end_event();
        } else if (is_master && now == G4State_Idle && next == G4State_GeomClosed) {
            begin_run();
        } else if (is_master && shared_run && next == G4State_Idle) {
            end_run();
        } else if (is_master && next == G4State_Quit) {
            release_run();
        }
        return true;
    }

    void join_run() {
        const std::size_t number = shared_run->joined++;
        if (number >= shared_run->plan.workers) {
            raise(ErrorCode::unsupported, "the run has more workers than the ",
                  shared_run->plan.workers, " that its manager announced");
        }
        worker = number;
    }

    void leave_run() {
        if (const auto number = std::exchange(worker, std::nullopt)) {
            shared_run->events_seen += std::exchange(events_, 0);
            for (Listener* listener : listeners()) {
                guarded([&] { listener->end_worker(*number); });
            }
        }
    }

    /// Takes the master's hooks out again, since Geant4 would delete them.
    void release_run() {
        steps_.reset();
        worker.reset();
        if (shared_run && shared_run->threaded) {
            shared_run->master->SetUserInitialization(
                const_cast<G4UserWorkerInitialization*>(shared_run->hook.application));
        }
        shared_run.reset();
    }

    bool is_master = false;
    std::optional<std::size_t> worker;

private:
    void begin_run() {
        G4RunManager& manager = *G4RunManager::GetRunManager();
        if (listeners().empty() || manager.GetNumberOfEventsToBeProcessed() <= 0) {
            return;  // Geant4 initialises itself with a run of no events.
        }
        const bool threaded = manager.GetRunManagerType() == G4RunManager::masterRM;
        if (!threaded && manager.GetRunManagerType() != G4RunManager::sequentialRM) {
            raise(ErrorCode::unsupported,
                  "hlog cannot follow events that are split among threads; use the serial, MT or "
                  "tasking run manager");
        }
        RunPlan plan{static_cast<std::size_t>(manager.GetNumberOfThreads()),
                     static_cast<std::uint64_t>(manager.GetNumberOfEventsToBeProcessed())};
        for (Listener* listener : listeners()) {
            listener->check_run(plan);
        }
        for (Listener* listener : listeners()) {
            listener->begin_run(plan);
        }
        SharedRun& run = shared_run.emplace();
        run.plan = plan;
        run.master = &manager;
        run.threaded = threaded;
        if (threaded) {
            run.hook.application = manager.GetUserWorkerInitialization();
            manager.SetUserInitialization(&run.hook);
        } else {
            join_run();
        }
    }

    void end_run() {
        leave_run();
        guarded([] {
            const G4Run* const run = shared_run->master->GetCurrentRun();
            if (run != nullptr &&
                std::cmp_less(shared_run->events_seen.load(), run->GetNumberOfEvent())) {
                raise(ErrorCode::unsupported, "hlog saw ", shared_run->events_seen.load(),
                      " of the run's ", run->GetNumberOfEvent(),
                      " events; set a G4UserWorkerInitialization before the run, not during it");
            }
        });
        const std::exception_ptr failure = shared_run->failure;
        release_run();
        for (Listener* listener : listeners()) {
            listener->end_run(failure);
        }
        if (failure) {
            // Throwing cuts short the change of state that called this.
            G4StateManager::GetStateManager()->SetNewState(G4State_Idle);
            std::rethrow_exception(failure);
        }
    }

    void begin_event() {
        steps_.emplace(*worker);
        if (shared_run->failed.load(std::memory_order_relaxed)) {
            G4EventManager::GetEventManager()->GetNonconstCurrentEvent()->SetEventAborted();
            G4EventManager::GetEventManager()->AbortCurrentEvent();
        }
    }

    void end_event() {
        steps_.reset();
        ++events_;
        // Without this, the rays of a ray tracer would pass for events.
        const G4Event* const event = G4RunManager::GetRunManager()->GetCurrentEvent();
        if (event != nullptr && !shared_run->failed.load(std::memory_order_relaxed)) {
            guarded([&] {
                for (Listener* listener : listeners()) {
                    listener->end_event(*worker, *event);
                }
            });
        }
        if (shared_run->failed.load(std::memory_order_relaxed)) {
            G4RunManager::GetRunManager()->AbortRun(/*softAbort=*/true);
        }
    }

    static inline thread_local Observer* instance = nullptr;
    std::optional<StepHook> steps_;  ///< Present during an event.
    std::uint64_t events_ = 0;
};

void WorkerHook::WorkerRunStart() const {
    guarded([] { Observer::here().join_run(); });
    pass(&G4UserWorkerInitialization::WorkerRunStart);
}

void WorkerHook::WorkerRunEnd() const {
    // In Geant4 11.4, a tasking worker that stays marked as aborted sits out all later runs.
    struct Protected : G4RunManager {
        static void unmark(G4RunManager& manager) { manager.*(&Protected::runAborted) = false; }
    };
    if (shared_run->failed) {
        Protected::unmark(*G4RunManager::GetRunManager());
    }
    Observer::here().leave_run();
    pass(&G4UserWorkerInitialization::WorkerRunEnd);
}

}  // namespace

Listener::Listener() {
    const G4ApplicationState state = G4StateManager::GetStateManager()->GetCurrentState();
    if (!G4Threading::IsMasterThread() || state == G4State_GeomClosed ||
        state == G4State_EventProc) {
        // Not an exception, since that could hang a worker.
        G4Exception("hlog::geant4", "hlog", FatalException,
                    "Make a Recorder or a Source on the master thread, outside a run: in main(), "
                    "not in Build() or in an action.");
    }
    Observer::here().is_master = true;
    listeners().push_back(this);
}

Listener::~Listener() {
    std::erase(listeners(), this);
    if (listeners().empty() && shared_run) {  // The application's exception has cut it short.
        Observer::here().release_run();
    }
}

bool run_under_way() {
    return shared_run.has_value();
}

std::size_t this_worker() {
    const std::optional<std::size_t> worker = Observer::here().worker;
    if (!worker) {
        raise(ErrorCode::invalid_argument, "this thread is no worker of a run");
    }
    return *worker;
}

void fail_run_with(const std::exception_ptr& error) {
    if (!shared_run) {
        std::rethrow_exception(error);
    }
    if (!shared_run->failed.exchange(true)) {
        shared_run->failure = error;
    }
}

void fail_run(const std::string& reason) {
    fail_run_with(std::make_exception_ptr(Error(ErrorCode::aborted, reason)));
}

}  // namespace hlog::geant4
