#include <hlog/mpi/tally.hpp>

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include <hlog/limits.hpp>

#include "analysis/tally/job.hpp"
#include "model/message.hpp"
#include "mpi/mpi_group.hpp"

namespace hlog::mpi {
namespace {

/// Collective. A group compares only integers; these ones are in the order of the doubles.
double greatest(write::Group& group, double value) {
    constexpr std::uint64_t sign = std::uint64_t{1} << 63;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const std::uint64_t found = group.max((bits & sign) != 0 ? ~bits : bits | sign);
    return std::bit_cast<double>((found & sign) != 0 ? found ^ sign : ~found);
}

TallyOptions for_rank(TallyOptions options, const write::Group& group) {
    Query& query = options.query;
    if (query.skip != 0 || query.limit) {
        raise(ErrorCode::invalid_argument, "ranks cannot share a tally that has skip or limit");
    }
    const Share whole = query.share;
    if (whole.index < whole.count) {  // Or else it is refused as it is.
        query.share = {whole.index * group.size() + group.rank(), whole.count * group.size()};
    }
    options.threads = std::max<std::size_t>(options.threads, 1);
    return options;
}

/// Collective.
std::size_t ranks_on_this_host(MpiGroup& group) {
    MPI_Comm local = MPI_COMM_NULL;
    int ranks = 1;
    if (MPI_Comm_split_type(group.comm(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local) ==
        MPI_SUCCESS) {
        MPI_Comm_size(local, &ranks);
        MPI_Comm_free(&local);
    }
    return static_cast<std::size_t>(ranks);
}

/// Collective. Adds the ranks' tallies up a binary tree, and gives all the result.
void add_up(write::Group& group, std::optional<BinnedTally>& tally) {
    const std::uint64_t rank = group.rank();
    Bytes bytes;
    for (std::uint64_t step = 1; step < group.size(); step *= 2) {
        const bool sends = rank % (2 * step) == step;
        const bool receives = rank % (2 * step) == 0 && rank + step < group.size();
        write::on_all_ranks(group, [&] { bytes = sends ? tally->to_bytes() : Bytes(); });
        if (sends) {
            group.send(bytes, rank - step);
        } else if (receives) {
            bytes = group.receive(rank + step);
        }
        write::on_all_ranks(group, [&] {
            if (receives) {
                *tally += BinnedTally::from_bytes(bytes);
            }
        });
    }
    write::on_all_ranks(group, [&] { bytes = rank == 0 ? tally->to_bytes() : Bytes(); });
    group.broadcast(bytes, 0);
    write::on_all_ranks(group, [&] { tally = BinnedTally::from_bytes(bytes); });
}

}  // namespace

BinnedTally tally(MPI_Comm comm, const Reader& reader, std::vector<Axis> axes,
                  const TallyOptions& options) {
    MpiGroup group = with_context(reader.path(), [comm] { return MpiGroup(comm); });
    std::optional<BinnedTally> result;
    const auto failure = failure_of([&] {
        std::optional<analysis::TallyJob> job;
        std::vector<Binning::Limits> found;
        std::uint64_t blocks = 0;
        const std::size_t sharers = ranks_on_this_host(group);
        write::on_all_ranks(group, [&] {
            job.emplace(reader, std::move(axes), for_rank(options, group), sharers);
            blocks = job->blocks_seen();
        });
        // Ranks that opened a growing log apart would cut it into shares that overlap.
        const std::uint64_t most = group.max(blocks);
        write::on_all_ranks(group, [&] {
            if (blocks != most) {
                raise(ErrorCode::invalid_argument, reader.path(),
                      ": the ranks see different parts of it; open it with mpi::open");
            }
        });
        write::on_all_ranks(group, [&] { found = job->find_limits(); });
        found.resize(limits::axes);  // The same collectives, even if the ranks' axes differ.
        for (Binning::Limits& limits : found) {
            limits = {-greatest(group, -limits.low), greatest(group, limits.high)};
        }
        write::on_all_ranks(group, [&] { result = job->run(found); });
        add_up(group, result);
    });
    group.close();
    if (failure) {
        raise(*failure);
    }
    return std::move(*result);
}

}  // namespace hlog::mpi
