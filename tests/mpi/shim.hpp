#pragma once

/// Stands between hlog and MPI, through the profiling interface: watches calls and makes them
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
    int creations = 0;  ///< Calls of `MPI_File_open` that make the file.
    std::vector<Transfer> writes;
    std::vector<std::map<std::string, std::string>> hints;  ///< Of each `MPI_File_open`.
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
    /// `renameat2` and `link` are not supported.
    bool plain_rename_only = false;
    /// `fstatfs` says that every file is on NFS.
    bool nfs = false;
    /// `fdatasync` fails with this, unless it is 0.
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
