#include "replay/replay.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <optional>
#include <vector>

#include <hlog/mpi/writer.hpp>

#include "mpi_program.hpp"

namespace replay {

namespace {

using hlog::convert::Gatherer;
using hlog::convert::Table;

/// What all ranks together read in one round of `deal`, and so the most that one can receive.
constexpr std::size_t round_bytes = std::size_t{16} << 20;

std::vector<int> starts_of(const std::vector<int>& sizes) {
    std::vector<int> starts(sizes.size());
    std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
    return starts;
}

/// Sends each row to the rank that its ID picks, and returns those that came, by sender.
hlog::Bytes exchange(const hlog::Schema& schema, const hlog::Bytes& rows, std::size_t ranks) {
    const std::size_t row_bytes = schema.record_bytes();
    const auto owner = [&, key = schema.key()->offset](std::size_t at) {
        std::uint64_t id = 0;
        std::memcpy(&id, &rows[at + key], sizeof id);
        return ((id * 0x9e3779b97f4a7c15) >> 32) % ranks;  // Even, whatever the IDs' stride.
    };
    std::vector<int> send(ranks);
    for (std::size_t at = 0; at < rows.size(); at += row_bytes) {
        ++send[owner(at)];
    }
    hlog::Bytes by_owner(rows.size());
    std::vector<int> next = starts_of(send);
    for (std::size_t at = 0; at < rows.size(); at += row_bytes) {
        std::memcpy(&by_owner[next[owner(at)]++ * row_bytes], &rows[at], row_bytes);
    }

    std::vector<int> receive(ranks);
    MPI_Alltoall(send.data(), 1, MPI_INT, receive.data(), 1, MPI_INT, MPI_COMM_WORLD);
    hlog::Bytes received(std::reduce(receive.begin(), receive.end()) * row_bytes);
    MPI_Datatype row = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(static_cast<int>(row_bytes), MPI_BYTE, &row);
    MPI_Type_commit(&row);
    MPI_Alltoallv(by_owner.data(), send.data(), starts_of(send).data(), row, received.data(),
                  receive.data(), starts_of(receive).data(), row, MPI_COMM_WORLD);
    MPI_Type_free(&row);
    return received;
}

/// The ranks read pieces of the table in turn, so a history's rows arrive in the table's order.
void deal(Table& table, Gatherer& gatherer, hlog::Share rank) {
    const std::size_t row_bytes = table.schema().record_bytes();
    const std::uint64_t even_piece = table.rows() / rank.count + 1;
    const std::uint64_t piece =
        std::clamp<std::uint64_t>(round_bytes / row_bytes / rank.count, 1, even_piece);
    for (std::uint64_t round = 0; round < table.rows(); round += piece * rank.count) {
        const std::uint64_t first = std::min(round + piece * rank.index, table.rows());
        hlog::Bytes rows(std::min(piece, table.rows() - first) * row_bytes);
        example::all_or_none([&] { table.read(first, rows); });
        rows = exchange(table.schema(), rows, rank.count);
        example::all_or_none([&] { gatherer.add(rows); });
    }
}

}  // namespace

void replay(Table& table, const std::string& path, const hlog::Options& options, hlog::Share rank) {
    int ascending = 0;
    example::all_or_none([&] { ascending = hlog::convert::keys_ascend(table, rank) ? 1 : 0; });
    MPI_Allreduce(MPI_IN_PLACE, &ascending, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);

    // The log is opened last, so that bad input costs no existing file.
    std::optional<Gatherer> gatherer;
    if (ascending == 0) {
        example::all_or_none([&] { gatherer.emplace(table.schema()); });
        deal(table, *gatherer, rank);
    }

    hlog::mpi::RawWriter log(MPI_COMM_WORLD, path, table.schema(), options);
    log.close_after([&] {
        if (gatherer) {
            gatherer->append_to(log);
        } else {
            hlog::convert::append_ascending(table, log, rank);
        }
    });
}

}  // namespace replay
