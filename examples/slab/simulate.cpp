// All that a transport code needs of hlog, resuming included.

#include "slab/simulate.hpp"

#include <vector>

#include <hlog/mpi/writer.hpp>

namespace slab {

std::uint64_t simulate(const Job& job, hlog::Share rank) {
    hlog::mpi::Writer<Neutron> log(MPI_COMM_WORLD, job.path, job.options);  // Collective.
    const std::uint64_t resumed = log.resumed_histories();

    // Nothing in here waits for another rank. If it throws, all ranks still close, and all raise.
    log.close_after([&] {
        std::vector<Neutron> escaped;
        std::uint64_t unflushed = 0;
        for (std::uint64_t id = rank.index; id < job.histories; id += rank.count) {
            if (log.done(id)) {
                continue;  // An earlier run finished it, on whichever rank.
            }
            job.problem.run_history(id, escaped);
            log.append(id, escaped);  // None, one or many records: the history counts.
            if (++unflushed == job.flush_every) {
                log.flush();  // From here on, these histories survive a kill.
                unflushed = 0;
            }
        }
    });
    return resumed;
}

}  // namespace slab
