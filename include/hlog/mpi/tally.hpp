#pragma once

#include <mpi.h>

#include <vector>

#include <hlog/export.hpp>
#include <hlog/tally.hpp>

namespace hlog::mpi {

/// As `hlog::tally`, but each rank reads a share, and all get the whole result. Collective;
/// succeeds on all ranks or raises on all. Every rank passes the same arguments, and a reader that
/// sees the same histories, as those of `mpi::open` do. Here `threads = 0` stands for 1. Refuses
/// `skip` and `limit`.
HLOG_API BinnedTally tally(MPI_Comm comm, const Reader& reader, std::vector<Axis> axes,
                           const TallyOptions& options = {});

}  // namespace hlog::mpi
