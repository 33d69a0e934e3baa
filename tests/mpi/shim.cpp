#include "mpi/shim.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <functional>
#include <mutex>
#include <thread>

namespace hlog::test::shim {

Seen seen;
Faults faults;

namespace {

const std::thread::id main_thread = std::this_thread::get_id();
std::mutex mutex;
int calls_under_way = 0;
int handles = 0;
int simulated_hosts = 1;

enum class Kind : std::uint8_t { independent, waits, makes_handle, frees_handle };

/// A call that is collective over a file of one rank's own waits for nobody.
bool is_own(MPI_File file) {
    MPI_Group group = MPI_GROUP_NULL;
    int size = 0;
    if (file != MPI_FILE_NULL) {
        PMPI_File_get_group(file, &group);
        PMPI_Group_size(group, &size);
        PMPI_Group_free(&group);
    }
    return size == 1;
}

int intercept(const char* name, Kind kind, const std::function<int()>& real,
              MPI_File file = MPI_FILE_NULL) {
    std::unique_lock lock(mutex);
    seen.waiting_calls += kind == Kind::independent || is_own(file) ? 0 : 1;
    seen.calls_off_main_thread += std::this_thread::get_id() == main_thread ? 0 : 1;
    seen.overlapping_calls += calls_under_way++ == 0 ? 0 : 1;
    const auto fault = faults.errors.find(name);
    const int injected = fault == faults.errors.end() ? MPI_SUCCESS : fault->second;
    lock.unlock();
    std::this_thread::yield();  // Gives unserialised calls the chance to overlap.
    const bool runs = injected == MPI_SUCCESS || kind == Kind::frees_handle;
    const int result = runs ? real() : injected;
    lock.lock();
    --calls_under_way;
    if (result == MPI_SUCCESS) {
        handles += kind == Kind::makes_handle ? 1 : kind == Kind::frees_handle ? -1 : 0;
    }
    return injected == MPI_SUCCESS ? result : injected;
}

/// Notes a write, and returns how much of it gets through.
int admit(MPI_Offset offset, int bytes) {
    const std::lock_guard lock(mutex);
    bytes = static_cast<int>(std::min<std::int64_t>({bytes, faults.transfer_cap, faults.space}));
    faults.space -= bytes;
    seen.writes.push_back({offset, bytes});
    return bytes;
}

void note_open(int mode, MPI_Info info) {
    seen.creations += (mode & MPI_MODE_CREATE) != 0 ? 1 : 0;
    auto& hints = seen.hints.emplace_back();
    int count = 0;
    if (info != MPI_INFO_NULL) {
        PMPI_Info_get_nkeys(info, &count);
    }
    for (int at = 0, found = 0; at < count; ++at) {
        std::array<char, MPI_MAX_INFO_KEY + 1> key{};
        std::array<char, MPI_MAX_INFO_VAL + 1> value{};
        PMPI_Info_get_nthkey(info, at, key.data());
        PMPI_Info_get(info, key.data(), MPI_MAX_INFO_VAL, value.data(), &found);
        hints[key.data()] = value.data();
    }
}

int split_by_host(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* out) {
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return simulated_hosts > 1 ? PMPI_Comm_split(comm, rank % simulated_hosts, key, out)
                               : PMPI_Comm_split_type(comm, type, key, info, out);
}

}  // namespace

void reset() {
    seen = {};
    faults = {};
}

int live_handles() {
    return handles;
}

void simulate_hosts(int hosts) {
    simulated_hosts = hosts;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter and argument lists.
#define REPLACE(name, kind, parameters, call)                      \
    extern "C" int name parameters {                               \
        return intercept(#name, Kind::kind, [&] { return call; }); \
    }
#define WATCH(name, kind, parameters, arguments) REPLACE(name, kind, parameters, P##name arguments)
// NOLINTEND(bugprone-macro-parentheses)

using Type = MPI_Datatype;

// clang-format off
WATCH(MPI_Barrier, waits, (MPI_Comm a), (a))
WATCH(MPI_Bcast, waits, (void* a, int b, Type c, int d, MPI_Comm e), (a, b, c, d, e))
WATCH(MPI_Ibcast, waits, (void* a, int b, Type c, int d, MPI_Comm e, MPI_Request* f), (a, b, c, d, e, f))
WATCH(MPI_Iallreduce, waits, (const void* a, void* b, int c, Type d, MPI_Op e, MPI_Comm f, MPI_Request* g), (a, b, c, d, e, f, g))
WATCH(MPI_Iscan, waits, (const void* a, void* b, int c, Type d, MPI_Op e, MPI_Comm f, MPI_Request* g), (a, b, c, d, e, f, g))
WATCH(MPI_Allreduce, waits, (const void* a, void* b, int c, Type d, MPI_Op e, MPI_Comm f),
      (a, b, c, d, e, f))
WATCH(MPI_Scan, waits, (const void* a, void* b, int c, Type d, MPI_Op e, MPI_Comm f),
      (a, b, c, d, e, f))
WATCH(MPI_Alltoall, waits, (const void* a, int b, Type c, void* d, int e, Type f, MPI_Comm g),
      (a, b, c, d, e, f, g))
WATCH(MPI_Alltoallv, waits, (const void* a, const int* b, const int* c, Type d, void* e,
                             const int* f, const int* g, Type h, MPI_Comm i),
      (a, b, c, d, e, f, g, h, i))
WATCH(MPI_Send, waits, (const void* a, int b, Type c, int d, int e, MPI_Comm f), (a, b, c, d, e, f))
WATCH(MPI_Probe, waits, (int a, int b, MPI_Comm c, MPI_Status* d), (a, b, c, d))
WATCH(MPI_Recv, waits, (void* a, int b, Type c, int d, int e, MPI_Comm f, MPI_Status* g),
      (a, b, c, d, e, f, g))

WATCH(MPI_Comm_dup, makes_handle, (MPI_Comm a, MPI_Comm* b), (a, b))
REPLACE(MPI_Comm_split_type, makes_handle, (MPI_Comm a, int b, int c, MPI_Info d, MPI_Comm* e),
        split_by_host(a, b, c, d, e))
WATCH(MPI_Comm_free, frees_handle, (MPI_Comm* a), (a))
WATCH(MPI_Info_create, makes_handle, (MPI_Info* a), (a))
WATCH(MPI_Info_free, frees_handle, (MPI_Info* a), (a))

WATCH(MPI_Win_allocate, makes_handle,
      (MPI_Aint a, int b, MPI_Info c, MPI_Comm d, void* e, MPI_Win* f), (a, b, c, d, e, f))
WATCH(MPI_Win_allocate_shared, makes_handle,
      (MPI_Aint a, int b, MPI_Info c, MPI_Comm d, void* e, MPI_Win* f), (a, b, c, d, e, f))
WATCH(MPI_Win_free, frees_handle, (MPI_Win* a), (a))
WATCH(MPI_Win_flush, independent, (int a, MPI_Win b), (a, b))
WATCH(MPI_Fetch_and_op, independent,
      (const void* a, void* b, Type c, int d, MPI_Aint e, MPI_Op f, MPI_Win g),
      (a, b, c, d, e, f, g))

REPLACE(MPI_File_write_at, independent,
        (MPI_File a, MPI_Offset b, const void* c, int d, Type e, MPI_Status* f),
        PMPI_File_write_at(a, b, c, admit(b, d), e, f))
REPLACE(MPI_File_write_shared, independent,
        (MPI_File a, const void* b, int c, Type d, MPI_Status* e),
        PMPI_File_write_shared(a, b, admit(-1, c), d, e))
WATCH(MPI_File_seek_shared, waits, (MPI_File a, MPI_Offset b, int c), (a, b, c))
// clang-format on

extern "C" int MPI_File_open(MPI_Comm comm, const char* name, int mode, MPI_Info info,
                             MPI_File* file) {
    note_open(mode, info);
    seen.names.emplace_back(name);
    if (faults.creates_before_opening && (mode & MPI_MODE_CREATE) != 0) {
        std::ofstream(name).close();
    }
    return intercept("MPI_File_open", Kind::makes_handle,
                     [&] { return PMPI_File_open(comm, name, mode, info, file); });
}

extern "C" int MPI_File_close(MPI_File* file) {
    return intercept(
        "MPI_File_close", Kind::frees_handle, [&] { return PMPI_File_close(file); }, *file);
}

extern "C" int MPI_File_sync(MPI_File file) {
    return intercept(
        "MPI_File_sync", Kind::waits,
        [&] {
            errno = faults.sync_errno;  // As MPI's own fsync would leave it.
            return errno == EDQUOT ? MPI_ERR_IO : PMPI_File_sync(file);
        },
        file);
}

}  // namespace hlog::test::shim
