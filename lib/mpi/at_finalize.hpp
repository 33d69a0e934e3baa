#pragma once

#include <functional>
#include <list>
#include <memory>

namespace hlog::mpi {

/// Runs an action if `MPI_Finalize` is called while this object lives, at a point where MPI still
/// works. The action of a younger object runs first, and whatever it throws is dropped.
class AtFinalize {
public:
    /// To be made on a thread that may call MPI. Any thread may destroy it.
    explicit AtFinalize(std::function<void()> action);
    AtFinalize(const AtFinalize&) = delete;
    AtFinalize& operator=(const AtFinalize&) = delete;
    ~AtFinalize();

private:
    std::list<std::function<void()>>::iterator entry_;
};

/// The collective call that frees a handle. A destructor may not make it, and some MPIs crash in
/// `MPI_Finalize` if nobody has. So unless `run` comes first, `MPI_Finalize` makes it, on all ranks
/// in the same order, even after this object has gone.
class CollectiveFree {
public:
    /// `call` must own all that it uses.
    explicit CollectiveFree(std::function<void()> call);

    /// Collective. Does nothing once the handle is freed.
    void run();

    /// Raises if the handle is freed.
    void check_usable() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace hlog::mpi
