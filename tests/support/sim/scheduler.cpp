#include "support/sim/scheduler.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <exception>
#include <system_error>

// AddressSanitizer must be told of each change of stack. Without it, these are null.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** save, const void* stack, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_stack,
                                                   std::size_t* old_size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, std::size_t size);
}

namespace hlog::sim {
namespace {

constexpr std::size_t stack_bytes = std::size_t{256} << 10;

thread_local Scheduler* entering = nullptr;
thread_local std::size_t running_fiber = Scheduler::outside;

void leave_stack(void** save, const void* next_stack, std::size_t bytes) {
    if (__sanitizer_start_switch_fiber != nullptr) {
        __sanitizer_start_switch_fiber(save, next_stack, bytes);
    }
}

void reach_stack(void* saved, const void** old_stack, std::size_t* old_bytes) {
    if (__sanitizer_finish_switch_fiber != nullptr) {
        __sanitizer_finish_switch_fiber(saved, old_stack, old_bytes);
    }
}

/// One mapping for all: a process may not have 100,000 of them.
std::byte* map_stacks(std::size_t bytes) {
    void* const start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "mapping the fibers' stacks");
    }
    ::madvise(start, bytes, MADV_NOHUGEPAGE);
    return static_cast<std::byte*>(start);
}

}  // namespace

Scheduler::Scheduler(std::size_t fibers, std::uint64_t seed, std::function<void(std::size_t)> body)
    : body_(std::move(body)),
      fibers_(fibers),
      stacks_(map_stacks(fibers * stack_bytes)),
      random_(seed) {
    for (std::size_t fiber = 0; fiber < fibers; ++fiber) {
        [](ucontext_t& context, std::byte* own_stack) {
            ::getcontext(&context);
            context.uc_stack = {.ss_sp = own_stack, .ss_flags = 0, .ss_size = stack_bytes};
            ::makecontext(&context, enter, 0);
            // Else AddressSanitizer forgets what it knows of this stack at every switch.
            context.uc_stack = {};
        }(fibers_[fiber].context, stack(fiber));
        enqueue(fiber);
    }
}

Scheduler::~Scheduler() {
    if (__asan_unpoison_memory_region != nullptr) {
        __asan_unpoison_memory_region(stacks_, fibers_.size() * stack_bytes);
    }
    ::munmap(stacks_, fibers_.size() * stack_bytes);
}

std::size_t Scheduler::running() {
    return running_fiber;
}

bool Scheduler::run() {
    while (!turns_.empty()) {
        std::tie(time_, running_fiber) = turns_.top();
        turns_.pop();
        entering = this;
        void* saved = nullptr;
        leave_stack(&saved, stack(running_fiber), stack_bytes);
        ::swapcontext(&home_, &fibers_[running_fiber].context);
        reach_stack(saved, nullptr, nullptr);
    }
    running_fiber = outside;
    return finished_ == fibers_.size();
}

void Scheduler::yield() {
    if (std::uncaught_exceptions() == 0 && !std::current_exception()) {
        enqueue(running_fiber);
        if (turns_.top().second == running_fiber) {
            time_ = turns_.top().first;
            turns_.pop();
        } else {
            suspend(false);
        }
    }
}

void Scheduler::wait() {
    fibers_[running_fiber].waiting = true;
    suspend(false);
}

void Scheduler::wake(std::size_t fiber) {
    if (std::exchange(fibers_[fiber].waiting, false)) {
        enqueue(fiber);
    }
}

void Scheduler::enter() {
    Scheduler& self = *entering;
    reach_stack(nullptr, &self.home_stack_, &self.home_stack_bytes_);
    self.body_(running_fiber);
    ++self.finished_;
    self.suspend(true);
}

void Scheduler::enqueue(std::size_t fiber) {
    // Now and then a fiber falls far behind, as a descheduled process does.
    const std::uint64_t longest = random_.one_in(16) ? 1000 : 10;
    turns_.emplace(time_ + random_.between(1, longest), fiber);
}

void Scheduler::suspend(bool for_good) {
    void* saved = nullptr;
    leave_stack(for_good ? nullptr : &saved, home_stack_, home_stack_bytes_);
    ::swapcontext(&fibers_[running_fiber].context, &home_);
    reach_stack(saved, nullptr, nullptr);
}

std::byte* Scheduler::stack(std::size_t fiber) const {
    return stacks_ + fiber * stack_bytes;
}

}  // namespace hlog::sim
