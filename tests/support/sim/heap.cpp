#include "support/sim/heap.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace hlog::sim::heap {
namespace {

struct Account {
    std::int64_t bytes;
    std::int64_t peak;
};

/// Precedes each allocation.
struct Receipt {
    Account* account;
    std::int64_t bytes;
};

constexpr std::align_val_t usual{sizeof(Receipt)};

Account& account_of(std::size_t rank) {
    static std::array<Account, most_ranks + 1> accounts;
    return accounts[std::min(rank, most_ranks)];
}

void* take(std::size_t bytes, std::align_val_t alignment) noexcept {
    const auto gap = static_cast<std::size_t>(std::max(alignment, usual));
    Account& account = account_of(Scheduler::running());
    const auto charged = static_cast<std::int64_t>(std::min<std::size_t>(bytes, INT64_MAX / 2));
    account.peak = std::max(account.peak, account.bytes + charged);
    void* start = nullptr;
    if (::posix_memalign(&start, gap, gap + charged) != 0) {
        return nullptr;
    }
    account.bytes += charged;
    void* const memory = static_cast<char*>(start) + gap;
    static_cast<Receipt*>(memory)[-1] = {&account, charged};
    return memory;
}

void* take_or_raise(std::size_t bytes, std::align_val_t alignment) {
    void* const memory = take(bytes, alignment);
    return memory != nullptr ? memory : throw std::bad_alloc();
}

void give_back(void* memory, std::align_val_t alignment) noexcept {
    if (memory != nullptr) {
        const Receipt receipt = static_cast<Receipt*>(memory)[-1];
        receipt.account->bytes -= receipt.bytes;
        std::free(static_cast<char*>(memory) -
                  static_cast<std::size_t>(std::max(alignment, usual)));
    }
}

}  // namespace

std::size_t peak(std::size_t rank) {
    return account_of(rank).peak;
}

void reset(std::size_t rank) {
    account_of(rank) = {};
}

}  // namespace hlog::sim::heap

// The array forms call these; where a sanitizer replaces them, it does so in pairs.
namespace heap = hlog::sim::heap;

void* operator new(std::size_t bytes) {
    return heap::take_or_raise(bytes, heap::usual);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
    return heap::take_or_raise(bytes, alignment);
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
    return heap::take(bytes, heap::usual);
}
void operator delete(void* memory) noexcept {
    heap::give_back(memory, heap::usual);
}
void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
    heap::give_back(memory, heap::usual);
}
void operator delete(void* memory, std::align_val_t alignment) noexcept {
    heap::give_back(memory, alignment);
}
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t alignment) noexcept {
    heap::give_back(memory, alignment);
}
