#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <hlog/options.hpp>

#include "mpi/mpi_group.hpp"
#include "write/backend.hpp"

namespace hlog::mpi {

/// Collective; succeeds on all ranks or raises on all. Makes the allocator that `options` names,
/// for the file `name`, whose frames begin at `start`.
std::unique_ptr<write::Allocator> make_allocator(MpiGroup& group, const std::string& name,
                                                 std::uint64_t start, const Options& options,
                                                 const write::Sharing& sharing);

}  // namespace hlog::mpi
