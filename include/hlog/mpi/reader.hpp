#pragma once

#include <mpi.h>

#include <filesystem>

#include <hlog/export.hpp>
#include <hlog/reader.hpp>

namespace hlog::mpi {

/// Opens a log on rank 0 and sends what it found, with up to 64 MiB of the index, to the other
/// ranks. If the log is unclosed, all ranks share the scan. All then see the same histories, even
/// if the log is growing. Collective; succeeds on all ranks or raises on all. Reading is
/// independent: give each rank its `Query::share`.
HLOG_API Reader open(MPI_Comm comm, const std::filesystem::path& path,
                     const ReadOptions& options = {});

}  // namespace hlog::mpi
