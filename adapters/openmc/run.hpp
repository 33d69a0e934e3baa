#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <hlog/options.hpp>

namespace hlog_openmc {

/// Some of the model's surfaces or cells. Absent for all of them.
using Ids = std::optional<std::set<std::uint64_t>>;

struct Job {
    std::string path;  ///< Empty for histories.hlog among OpenMC's output.
    Ids surfaces;
    Ids cells;
    hlog::Options options{.compression = hlog::Compression::fast};
    std::vector<std::string> openmc_arguments;
};

/// Does what the program `openmc` does, and logs it. Collective over `MPI_COMM_WORLD`.
void run(Job job);

}  // namespace hlog_openmc
