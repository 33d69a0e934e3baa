#pragma once

namespace hlog {

/// The calling thread's own `T`, or null once that has been destroyed. It is destroyed before
/// `exit` runs its handlers and the destructors of globals, which may still call hlog.
template <class T>
T* per_thread() {
    thread_local bool destroyed = false;
    if (destroyed) {
        return nullptr;
    }
    thread_local struct Holder {
        T value;
        ~Holder() { destroyed = true; }
    } holder;
    return &holder.value;
}

}  // namespace hlog
