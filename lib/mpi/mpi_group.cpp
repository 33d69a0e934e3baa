#include "mpi/mpi_group.hpp"

#include <algorithm>
#include <chrono>
#include <climits>
#include <numeric>
#include <thread>

#include "model/message.hpp"
#include "mpi/mpi_call.hpp"

namespace hlog::mpi {
namespace {

constexpr const char* talk = "reach the other ranks";
constexpr std::size_t largest_message = std::size_t{1} << 30;

/// Runs a nonblocking collective to its end. MPI's own wait spins, often for as long as another
/// rank waits for the disk, and takes the core from ranks and threads that have work. This sleeps,
/// for a small part of the time that it has waited so far.
template <class Start>
void run_collective(Start start) {
    using namespace std::chrono_literals;
    using Clock = std::chrono::steady_clock;
    MPI_Request request = MPI_REQUEST_NULL;
    check(start(&request), talk);
    const auto begun = Clock::now();
    for (int done = 0; check(MPI_Test(&request, &done, MPI_STATUS_IGNORE), talk), done == 0;) {
        if (const auto waited = Clock::now() - begun; waited > 300us) {
            std::this_thread::sleep_for(std::min<Clock::duration>(waited / 32, 1ms));
        } else {
            std::this_thread::yield();  // Waking up takes long enough to send the others to sleep.
        }
    }
}

}  // namespace

MpiGroup::MpiGroup(MPI_Comm comm) {
    if (!is_running()) {
        raise(ErrorCode::invalid_argument, "MPI has not been initialized, or has been finalized");
    }
    if (!ThreadGate().this_thread_may_call()) {
        raise(ErrorCode::unsupported,
              "below MPI_THREAD_SERIALIZED, only the main thread can open a log");
    }
    int between_groups = 0;
    if (comm == MPI_COMM_NULL ||
        (MPI_Comm_test_inter(comm, &between_groups) == MPI_SUCCESS && between_groups != 0)) {
        raise(ErrorCode::invalid_argument,
              "the communicator is MPI_COMM_NULL or an intercommunicator");
    }
    check(MPI_Comm_dup(comm, &comm_), "duplicate the communicator");
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
}

std::uint64_t MpiGroup::max(std::uint64_t value) {
    if (!is_running()) {
        raise(ErrorCode::invalid_argument, "MPI has been finalized; close the log before that");
    }
    // Some MPIs compare unsigned 64-bit numbers as signed ones, so they travel as signed.
    constexpr std::uint64_t sign = std::uint64_t{1} << 63;
    auto biased = static_cast<std::int64_t>(value ^ sign);
    run_collective([&](MPI_Request* request) {
        return MPI_Iallreduce(MPI_IN_PLACE, &biased, 1, MPI_INT64_T, MPI_MAX, comm_, request);
    });
    return static_cast<std::uint64_t>(biased) ^ sign;
}

write::Group::Sum MpiGroup::sum(std::uint64_t value) {
    std::uint64_t through = 0;
    run_collective([&](MPI_Request* request) {
        return MPI_Iscan(&value, &through, 1, MPI_UINT64_T, MPI_SUM, comm_, request);
    });
    std::uint64_t total = through;
    run_collective([&](MPI_Request* request) {
        return MPI_Ibcast(&total, 1, MPI_UINT64_T, size_ - 1, comm_, request);
    });
    return {through - value, total};
}

void MpiGroup::broadcast(Bytes& bytes, std::uint64_t root) {
    std::uint64_t size = bytes.size();
    run_collective([&](MPI_Request* request) {
        return MPI_Ibcast(&size, 1, MPI_UINT64_T, static_cast<int>(root), comm_, request);
    });
    bytes.resize(size);
    for (std::size_t at = 0; at < size; at += largest_message) {
        const auto count = static_cast<int>(std::min<std::size_t>(largest_message, size - at));
        check(MPI_Bcast(&bytes[at], count, MPI_BYTE, static_cast<int>(root), comm_), talk);
    }
}

void MpiGroup::send(const Bytes& bytes, std::uint64_t to) {
    check(MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, static_cast<int>(to), 0,
                   comm_),
          talk);
}

Bytes MpiGroup::receive(std::uint64_t from) {
    MPI_Status status;
    int count = 0;
    check(MPI_Probe(static_cast<int>(from), 0, comm_, &status), talk);
    MPI_Get_count(&status, MPI_BYTE, &count);
    Bytes bytes(static_cast<std::size_t>(count));
    check(MPI_Recv(bytes.data(), count, MPI_BYTE, static_cast<int>(from), 0, comm_, &status), talk);
    return bytes;
}

Bytes MpiGroup::exchange(const std::map<std::uint64_t, Bytes>& messages) {
    Bytes outgoing;
    std::vector<int> sent(size());
    for (const auto& [to, bytes] : messages) {
        outgoing.insert(outgoing.end(), bytes.begin(), bytes.end());
        sent[to] = static_cast<int>(std::min<std::size_t>(bytes.size(), INT_MAX));
    }
    std::vector<int> received(size());
    check(MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, comm_), talk);
    const auto total = std::accumulate(received.begin(), received.end(), std::uint64_t{0});
    if (max(std::max<std::uint64_t>(total, outgoing.size())) > INT_MAX) {
        raise(ErrorCode::limit, "a rank has more blocks than a shared-pointer close can place");
    }
    std::vector<int> sent_at(size());
    std::vector<int> received_at(size());
    std::exclusive_scan(sent.begin(), sent.end(), sent_at.begin(), 0);
    std::exclusive_scan(received.begin(), received.end(), received_at.begin(), 0);
    // Null buffers would look like one and the same.
    outgoing.reserve(1);
    Bytes incoming(total + 1);
    check(MPI_Alltoallv(outgoing.data(), sent.data(), sent_at.data(), MPI_BYTE, incoming.data(),
                        received.data(), received_at.data(), MPI_BYTE, comm_),
          talk);
    incoming.pop_back();
    return incoming;
}

void MpiGroup::close() {
    if (is_running()) {
        MPI_Comm_free(&comm_);
    }
}

}  // namespace hlog::mpi
