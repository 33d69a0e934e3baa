#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "support/sim/random.hpp"

namespace hlog::sim {

/// Runs fibers in the calling thread, in an order that depends on the seed alone.
class Scheduler {
public:
    static constexpr std::size_t outside = SIZE_MAX;

    /// The fiber that this thread is in, or `outside`.
    static std::size_t running();

    /// Each of the fibers will run `body(its number)`, which must not throw.
    Scheduler(std::size_t fibers, std::uint64_t seed, std::function<void(std::size_t)> body);
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;
    ~Scheduler();

    /// Runs until no fiber can. Returns false if some are left waiting.
    bool run();

    /// Lets others run for a random while. Does nothing during the handling of an exception,
    /// whose state belongs to the thread.
    void yield();

    /// Suspends the running fiber until `wake`.
    void wait();

    /// Does nothing unless the fiber is in `wait`.
    void wake(std::size_t fiber);

    [[nodiscard]] bool others_can_run() const { return !turns_.empty(); }

private:
    struct Fiber {
        ucontext_t context{};
        bool waiting = false;
    };
    using Turn = std::pair<std::uint64_t, std::size_t>;  // A time and a fiber.

    static void enter();
    void enqueue(std::size_t fiber);
    void suspend(bool for_good);
    [[nodiscard]] std::byte* stack(std::size_t fiber) const;

    std::function<void(std::size_t)> body_;
    std::vector<Fiber> fibers_;
    std::byte* stacks_;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
    Random random_;
    std::uint64_t time_ = 0;
    std::size_t finished_ = 0;
    ucontext_t home_{};
    const void* home_stack_ = nullptr;
    std::size_t home_stack_bytes_ = 0;
};

}  // namespace hlog::sim
