#pragma once

#include <cstdint>
#include <string>

#include <hlog/options.hpp>
#include <hlog/query.hpp>

#include "slab/physics.hpp"

namespace slab {

struct Job {
    std::string path;
    Problem problem{};
    std::uint64_t histories = 0;
    std::uint64_t flush_every = 0;  ///< Histories of one rank; 0 leaves it to the writer.
    hlog::Options options{};
};

/// Runs the histories below `job.histories` that the log lacks, and returns how many it already
/// had. Collective; raises on all ranks or on none.
std::uint64_t simulate(const Job& job, hlog::Share rank);

}  // namespace slab
