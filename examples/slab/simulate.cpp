// All that a transport code needs of hlog, stopping and resuming included.

#include "slab/simulate.hpp"

#include <algorithm>
#include <vector>

#include <hlog/mpi/writer.hpp>

namespace slab {
namespace {

using EscapeLog = hlog::mpi::Writer<Neutron>;
using TrackLog = hlog::mpi::Writer<Neutron, Source, Collision>;

void run_one(const Problem& problem, std::uint64_t id, std::vector<Neutron>& escaped,
             EscapeLog& log) {
    problem.run_history(id, escaped);
    log.append(id, escaped);  // None, one or many records: the history counts.
}

void run_one(const Problem& problem, std::uint64_t id, std::vector<Neutron>& escaped,
             TrackLog& log) {
    Track track = log.begin_history(id);
    problem.run_history(id, escaped, &track);
    track.finish();  // After any crash, it is in all three tables or in none.
}

/// Runs this rank's histories, and waits for no other rank. False if a signal stopped it.
template <class Log>
bool run_share(const Job& job, hlog::Share rank, Log& log) {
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
            run_one(job.problem, id, escaped, log);
            if (++unflushed == job.flush_every) {
                log.flush();  // From here on, these histories survive a kill.
                unflushed = 0;
            }
        }
    }
    return true;
}

template <class Log>
Outcome run_and_close(const Job& job, hlog::Share rank, Log log) {
    Outcome outcome{.resumed = log.resumed_histories()};
    // If this throws on one rank, all ranks still close, and all raise.
    log.close_after([&] { outcome.stopped = !run_share(job, rank, log); });
    MPI_Allreduce(MPI_IN_PLACE, &outcome.stopped, 1, MPI_C_BOOL, MPI_LOR, MPI_COMM_WORLD);
    return outcome;
}

}  // namespace

Outcome simulate(const Job& job, hlog::Share rank) {
    hlog::catch_stop_signals();
    if (job.all_tables) {
        return run_and_close(
            job, rank,
            TrackLog(MPI_COMM_WORLD, job.path, {"escapes", "source", "collisions"}, job.options));
    }
    return run_and_close(job, rank, EscapeLog(MPI_COMM_WORLD, job.path, job.options));
}

}  // namespace slab
