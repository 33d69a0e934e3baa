// All that a transport code needs of hlog, stopping and resuming included.

#include "slab/simulate.hpp"

#include <algorithm>
#include <vector>

#include <hlog/mpi/writer.hpp>

namespace slab {
namespace {

/// Runs this rank's histories, and waits for no other rank. False if a signal stopped it.
bool run_share(const Job& job, hlog::Share rank, hlog::Writer<Neutron>& log) {
    const std::uint64_t size = job.batch_size != 0 ? job.batch_size : UINT64_MAX;
    const std::uint64_t batches = job.histories == 0 ? 0 : (job.histories - 1) / size + 1;
    std::vector<Neutron> escaped;
    std::uint64_t unflushed = 0;
    for (std::uint64_t batch = log.batch(); batch < batches; ++batch) {
        log.set_batch(batch);
        const std::uint64_t first = batch * size;
        const std::uint64_t end = first + std::min(size, job.histories - first);
        for (std::uint64_t id = first + rank.index; id < end; id += rank.count) {
            if (log.done(id)) {
                continue;  // An earlier run finished it, on whichever rank.
            }
            if (hlog::stop_requested()) {
                return false;  // Out of both loops: the next set_batch would call this batch done.
            }
            job.problem.run_history(id, escaped);
            log.append(id, escaped);  // None, one or many records: the history counts.
            if (++unflushed == job.flush_every) {
                log.flush();  // From here on, these histories survive a kill.
                unflushed = 0;
            }
        }
    }
    return true;
}

}  // namespace

Outcome simulate(const Job& job, hlog::Share rank) {
    hlog::catch_stop_signals();
    hlog::mpi::Writer<Neutron> log(MPI_COMM_WORLD, job.path, job.options);  // Collective.
    Outcome outcome{.resumed = log.resumed_histories()};
    // If this throws on one rank, all ranks still close, and all raise.
    log.close_after([&] { outcome.stopped = !run_share(job, rank, log); });
    MPI_Allreduce(MPI_IN_PLACE, &outcome.stopped, 1, MPI_C_BOOL, MPI_LOR, MPI_COMM_WORLD);
    return outcome;
}

}  // namespace slab
