#pragma once

/// The job that the tests run in, and the steps that most of them take.

#include <doctest/doctest.h>

#include <optional>
#include <string>
#include <vector>

#include <hlog/mpi/writer.hpp>

#include "mpi/histories.hpp"
#include "mpi/shim.hpp"
#include "support/errors.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {

using Log = mpi::Writer<Step>;

inline constexpr std::array<AllocatorKind, 3> allocators{
    AllocatorKind::fetch_add, AllocatorKind::rma, AllocatorKind::shared_pointer};

int rank(MPI_Comm comm = MPI_COMM_WORLD);
int ranks(MPI_Comm comm = MPI_COMM_WORLD);
int last_rank();

/// As an error names it, which it does only if there are several.
std::string last_rank_named();

/// The shim sees neither of these collectives.
void barrier();
std::uint64_t sum_over_ranks(std::uint64_t value);

/// A temporary directory that all ranks share. Making and destroying it are collective.
class SharedDir {
public:
    SharedDir();
    ~SharedDir();

    std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

    /// Collective. The names in the directory, in order and separated by blanks.
    [[nodiscard]] std::string names() const;

private:
    std::optional<TempDir> owner_;
    std::filesystem::path path_;
};

/// The smallest blocks and extents, so that a few hundred histories fill many of both.
Options small(AllocatorKind allocator = AllocatorKind::fetch_add, Mode mode = Mode::create);

/// Appends this rank's round-robin share of the histories from `first` to below `end`.
void append_share(Log& log, std::uint64_t first, std::uint64_t end, MPI_Comm comm = MPI_COMM_WORLD);

/// Collective over `comm`. Writes and closes a log of the histories below `end`.
void write_log(const std::filesystem::path& path, std::uint64_t end,
               const Options& options = small(), MPI_Comm comm = MPI_COMM_WORLD);

/// Collective. Checks that the log verifies, is in `state`, and holds just the histories below
/// `end`.
void check_log(const std::filesystem::path& path, std::uint64_t end, State state = State::closed);

/// Collective. As `check_error`, and checks that all ranks got the same message.
void check_error_on_all(ErrorCode code, const std::string& text, const std::function<void()>& call);

/// Runs `test` with each allocator, in a new directory and with a shim that has been reset.
void for_each_allocator(const std::function<void(AllocatorKind, const SharedDir&)>& test);

}  // namespace hlog::test
