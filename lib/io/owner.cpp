#include "io/owner.hpp"

#include <pthread.h>

#include <new>

namespace hlog::io {
namespace {

// One more in a child than in its parent. It changes only while the child has a single thread.
std::uint64_t process_generation = 0;

}  // namespace

Owner::Owner() : generation_(process_generation) {
    static const int status = ::pthread_atfork(nullptr, nullptr, [] { ++process_generation; });
    if (status != 0) {
        throw std::bad_alloc();
    }
}

bool Owner::is_parent() const noexcept {
    return generation_ != process_generation;
}

}  // namespace hlog::io
