/// Preloaded into MPICH's ranks, which otherwise spin in UCX while they wait. With more ranks
/// than cores, each step of a collective would then cost a whole time slice.

#include <dlfcn.h>
#include <sched.h>

extern "C" unsigned ucp_worker_progress(void* worker) {
    static const auto real = reinterpret_cast<unsigned (*)(void*)>(
        ::dlsym(::dlopen("libucp.so.0", RTLD_LAZY), "ucp_worker_progress"));
    const unsigned events = real(worker);
    if (events == 0) {
        ::sched_yield();
    }
    return events;
}
