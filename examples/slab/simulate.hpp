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
    std::uint64_t batch_size = 0;   ///< 0 puts all histories in one batch.
    std::uint64_t flush_every = 0;  ///< Histories of one rank; 0 leaves it to the writer.
    bool all_tables = false;        ///< Logs the source and the collisions too.
    hlog::Options options{.flush_interval = 5};
};

struct Outcome {
    std::uint64_t resumed = 0;  ///< The histories that the log already had.
    bool stopped = false;       ///< A signal came before all were done.
};

/// Runs the histories below `job.histories` that the log lacks. Collective; raises on all ranks or
/// on none.
Outcome simulate(const Job& job, hlog::Share rank);

}  // namespace slab
