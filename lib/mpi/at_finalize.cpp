#include "mpi/at_finalize.hpp"

#include <mutex>
#include <optional>
#include <utility>

#include "io/owner.hpp"
#include "model/message.hpp"
#include "mpi/mpi_call.hpp"

namespace hlog::mpi {
namespace {

struct Registry {
    io::Owner owner;
    std::mutex mutex;
    std::list<std::function<void()>> actions;
};

int run_actions(MPI_Comm /*comm*/, int /*key*/, void* value, void* /*extra*/) {
    Registry& registry = *static_cast<Registry*>(value);
    if (registry.owner.is_parent()) {
        return MPI_SUCCESS;
    }
    const std::lock_guard lock(registry.mutex);
    for (const auto& action : registry.actions) {
        static_cast<void>(failure_of(action));
    }
    return MPI_SUCCESS;
}

/// Never destroyed, since a writer may be a static object.
Registry& registry() {
    // The first thing that MPI_Finalize does is to delete the attributes of MPI_COMM_SELF.
    static Registry* const only = [] {
        auto* const made = new Registry;
        int key = MPI_KEYVAL_INVALID;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, run_actions, &key, nullptr);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, made);
        MPI_Comm_free_keyval(&key);
        return made;
    }();
    return *only;
}

}  // namespace

AtFinalize::AtFinalize(std::function<void()> action) {
    const std::lock_guard lock(registry().mutex);
    entry_ = registry().actions.insert(registry().actions.begin(), std::move(action));
}

AtFinalize::~AtFinalize() {
    const std::lock_guard lock(registry().mutex);
    registry().actions.erase(entry_);
}

struct CollectiveFree::State {
    std::function<void()> call;
    std::optional<AtFinalize> hook;  ///< Keeps this state alive.

    void run() {
        if (const auto pending = std::exchange(call, nullptr)) {
            pending();
        }
    }
};

CollectiveFree::CollectiveFree(std::function<void()> call) : state_(std::make_shared<State>()) {
    state_->call = std::move(call);
    state_->hook.emplace([state = state_] { state->run(); });
}

void CollectiveFree::run() {
    state_->hook.reset();
    state_->run();
}

void CollectiveFree::check_usable() const {
    if (!state_->call) {
        raise(ErrorCode::invalid_argument, "MPI has been finalized; close the log before that");
    }
}

}  // namespace hlog::mpi
