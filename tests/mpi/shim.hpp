#pragma once

/// Stands between hlog and both MPI and the C library: watches calls and makes them
/// fail. All of it concerns the calling rank alone. Change it only while no other thread runs.

#include <mpi.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace hlog::test::shim {

struct Transfer {
    MPI_Offset offset = 0;  ///< -1 through the shared pointer.
    int bytes = 0;
};

struct Seen {
    int waiting_calls = 0;  ///< Collectives and messages: what may wait for another rank.
    int calls_off_main_thread = 0;
    int overlapping_calls = 0;
    int creations = 0;    ///< Calls of `MPI_File_open` that make the file.
    int allocations = 0;  ///< Calls of `fallocate`.
    int hole_seeks = 0;
    std::int64_t sent_before = 0;  ///< The end of what `sync_file_range` has waited for.
    std::vector<Transfer> writes;
    std::vector<std::string> names;                         ///< Of each `MPI_File_open`.
    std::vector<std::map<std::string, std::string>> hints;  ///< Of each `MPI_File_open`.
};

/// What the system says of every file's mount.
struct Mount {
    long magic = 0;      ///< For `fstatfs`. 0 leaves the truth.
    const char* line{};  ///< The type, the source and the options, as in /proc/self/mountinfo.
};

inline constexpr Mount nfs{0x6969, "nfs4 server:/home rw,vers=4.2,local_lock=none"};
inline constexpr Mount lustre{0x0bd00bd0, "lustre server:/scratch rw,flock,lazystatfs"};
inline constexpr Mount beegfs{0x19830326, "beegfs beegfs_nodev rw"};

/// What `link` does. But for the first, `renameat2` then refuses its flags.
enum class Links : std::uint8_t {
    real,
    none,
    symbolic,  ///< As on BeeGFS with sysCreateHardlinksAsSymlinks.
    renaming,  ///< As on NFS: may report EEXIST in vain, and the old name lives on as .nfs0123.
};

struct Faults {
    /// MPI functions that return this error class. Those that free a handle still do so.
    std::map<std::string, int> errors{};
    /// A write transfers at most this, and reports success with the true count.
    int transfer_cap = INT32_MAX;
    /// Likewise for all writes together, as Open MPI behaves on a full disk.
    std::int64_t space = INT64_MAX;
    /// `fcntl` refuses locks.
    bool no_locks = false;
    /// Only ranks with the same number here see each other's locks.
    int lock_domain = 0;
    Links links = Links::real;
    Mount mount{};
    /// Stands in for /proc/fs/beegfs.
    std::string beegfs_clients{};
    /// Every file's extended attribute `lustre.lov`, unless it is empty.
    std::string lustre_layout{};
    /// `MPI_File_open` makes a file before it opens it with the caller's mode, as OMPIO does to
    /// stripe it.
    bool creates_before_opening = false;
    /// `fdatasync`, and a `sync_file_range` that waits, fail with this, unless it is 0.
    int sync_errno = 0;
};

extern Seen seen;
extern Faults faults;

/// Clears both of the above.
void reset();

/// The communicators, files, windows and info objects that have been made and not freed.
int live_handles();

/// Makes `MPI_COMM_TYPE_SHARED` deal the ranks out to this many hosts.
void simulate_hosts(int hosts);

}  // namespace hlog::test::shim
