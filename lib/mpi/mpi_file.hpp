#pragma once

#include <mpi.h>

#include <string>

#include <hlog/options.hpp>

#include "io/posix_file.hpp"
#include "mpi/mpi_call.hpp"

namespace hlog::mpi {

/// Writes through a handle of this rank's own, so that no call involves another rank. What MPI-IO
/// lacks or does not do reliably (syncing, preallocating, locking) goes through a descriptor.
class MpiFile final : public io::PosixFile {
public:
    /// The file exists.
    MpiFile(const std::string& name, const Options& options);
    ~MpiFile() override;

    /// Creates an empty file with the hints that count only then, such as its striping.
    static void create(const std::string& name, const Options& options);

    void write(std::uint64_t offset, std::span<const std::byte> bytes) override;
    void close() override;

private:
    MPI_File handle_ = MPI_FILE_NULL;
    ThreadGate gate_;
};

/// Whether every MPI opens `name` as it is. Some read a colon as the end of a file system's name,
/// and some abort on long paths.
bool is_plain_path(const std::string& name);

/// Raises, with the likely cause, unless an MPI write to the file `descriptor` wrote all `bytes`.
void check_write(int result, const MPI_Status& status, std::size_t bytes, int descriptor);

}  // namespace hlog::mpi
