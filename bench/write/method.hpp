#pragma once

/// A way to store the stream, and what the ways share.

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "stream.hpp"

namespace bench {

/// One rank's part of a measurement. All ranks of `MPI_COMM_WORLD` write equally many records.
struct Job {
    std::filesystem::path directory;
    int rank = 0;
    int ranks = 1;
    /// Whether the records are `Track`s, in real histories, or synthetic ones.
    bool real = false;
    std::size_t record_bytes = 64;
    /// What a method writes at a time. 0 leaves the choice to hlog.
    std::size_t block_bytes = 0;
    /// Whether the data must be on the disk when `write` returns.
    bool sync = false;
    Stream stream;

    // For hlog alone. Each thread writes as many records as `stream` has.
    std::size_t threads = 1;
    std::size_t extent_bytes = 0;
    std::string allocator = "fetch-add";
    std::string io = "blocking";
    std::string compression = "none";

    /// Set by a write: how long the main thread spent on computing, outside the writer's calls.
    mutable double computing_seconds = 0;

    [[nodiscard]] Stream stream_of(std::size_t thread) const;
    /// As many as fit a block and fill whole pages.
    [[nodiscard]] std::size_t block_records() const;
    [[nodiscard]] std::string shared_file() const { return directory / "all"; }
    [[nodiscard]] std::string own_file() const { return directory / std::to_string(rank); }
};

using Visit = std::function<void(std::span<const std::byte>)>;

struct Method {
    /// The library's version and how it is set up, in a line.
    std::string settings;
    /// The default for `Job::block_bytes`: the fastest that was found for this method.
    std::size_t block_bytes = 0;
    /// Opens, writes and closes. Collective.
    std::function<void(const Job&)> write;
    /// Visits whole records, each on exactly one rank. Collective.
    std::function<void(const Job&, const Visit&)> read;
};

/// The methods of all linked source files, by name.
std::map<std::string, Method>& methods();

/// Adds a method before `main` starts.
struct Registration {
    Registration(const std::string& name, Method method);
};

/// A rank's block. In a shared array, the ranks' blocks take turns.
struct Block {
    std::span<std::byte> bytes;
    std::uint64_t records = 0;
    std::uint64_t first = 0;      ///< Its place in the shared array, in records.
    std::uint64_t round_end = 0;  ///< Where the last rank's block of this turn ends.
};
using BlockVisit = std::function<void(const Block&)>;

/// Puts the records in a buffer as they are made, and calls `write` whenever it is full.
void write_blocks(const Job& job, const BlockVisit& write);

/// Has `read` fill each of the blocks that `write_blocks` made, and visits it.
void read_blocks(const Job& job, const Visit& visit, const BlockVisit& read);

/// Waits for the disk, if the job asks for that.
void sync_if_wanted(const Job& job, const std::string& path);

/// Raises an error that names `call`, unless it `succeeded`.
void require(bool succeeded, const char* call);

/// Returns the result of a system call, or raises the error in `errno` if it is negative.
std::int64_t check_errno(std::int64_t result, const char* call);

}  // namespace bench
