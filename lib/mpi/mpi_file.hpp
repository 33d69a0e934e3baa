#pragma once

#include <mpi.h>

#include <optional>
#include <string>

#include <hlog/options.hpp>

#include "io/posix_file.hpp"
#include "mpi/at_finalize.hpp"
#include "mpi/mpi_call.hpp"

namespace hlog::mpi {

/// Writes through a handle of this rank's own, so that no call involves another rank. What MPI-IO
/// lacks or does not do reliably (syncing, preallocating, locking) goes through a descriptor, and
/// so do writes where MPI may not be called or would get in their way.
class MpiFile final : public io::PosixFile {
public:
    /// The file exists.
    MpiFile(const std::string& name, const Options& options);
    ~MpiFile() override;

    /// Creates an empty file with the hints that count only then, such as its striping.
    static void create(const std::string& name, const Options& options);

    void write(std::uint64_t offset, std::span<const std::byte> bytes) override;
    void sync() override;
    void close() override;
    [[nodiscard]] std::uint64_t stripe_bytes() const override;

private:
    [[nodiscard]] bool uses_mpi() const;

    std::uint64_t hinted_stripe_;  ///< 0 if there is no such hint.
    MPI_File handle_ = MPI_FILE_NULL;
    ThreadGate gate_;
    std::optional<AtFinalize> closer_;
};

/// Whether every MPI opens `name` as it is. Some read a colon as the end of a file system's name,
/// and some abort on long paths.
bool is_plain_path(const std::string& name);

/// Whether MPI-IO's own locks would make its writes to `file` hang or end the job.
bool locks_defeat_mpi_io(const io::PosixFile& file);

/// Returns how much an MPI write of `bytes` to `file` wrote. Raises, with the likely cause, if that
/// is less than `least`. `errno` must have been cleared before the write.
std::size_t check_write(int result, const MPI_Status& status, std::size_t bytes, std::size_t least,
                        const io::PosixFile& file);

}  // namespace hlog::mpi
