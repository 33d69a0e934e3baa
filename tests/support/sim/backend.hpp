#pragma once

/// The inside of a job: what its ranks share, and the world as each of them sees it.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/sim/job.hpp"
#include "write/backend.hpp"

namespace hlog::sim {

/// The observer counts as the rank after the last.
struct Job {
    Job(Disk& its_disk, const Plan& its_plan, std::function<void(std::size_t)> body);

    /// Lets others run, asks for the step's fate, and raises if that is to fail or to die, after
    /// calling `cut_short`. Returns false if the step is to be ignored.
    bool take(const Step& step, const std::function<void()>& cut_short = {});

    void kill(std::uint64_t rank);
    void kill_all();

    /// A file on which each call is a step of `rank`.
    std::unique_ptr<io::File> open(std::uint64_t rank, const std::string& name);

    Disk& disk;
    const Plan& plan;
    std::uint64_t number;
    Scheduler scheduler;
    Network network;
    Random random;
    std::vector<double> clocks;
    bool killed = false;
    std::vector<std::uint64_t> claims;  ///< By host.
    std::uint64_t shared_pointer = 0;
};

std::unique_ptr<write::Backend> make_backend(Job& job, std::uint64_t rank);

}  // namespace hlog::sim
