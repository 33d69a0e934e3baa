#include "mpi/world.hpp"

#include <set>

namespace hlog::test {

namespace {

std::string from_rank_0(std::string text) {
    int length = static_cast<int>(text.size());
    PMPI_Bcast(&length, 1, MPI_INT, 0, MPI_COMM_WORLD);
    text.resize(length);
    PMPI_Bcast(text.data(), length, MPI_CHAR, 0, MPI_COMM_WORLD);
    return text;
}

}  // namespace

int rank(MPI_Comm comm) {
    int value = 0;
    PMPI_Comm_rank(comm, &value);
    return value;
}

int ranks(MPI_Comm comm) {
    int value = 0;
    PMPI_Comm_size(comm, &value);
    return value;
}

int last_rank() {
    return ranks() - 1;
}

std::string last_rank_named() {
    return ranks() > 1 ? "rank " + std::to_string(last_rank()) : "";
}

void barrier() {
    PMPI_Barrier(MPI_COMM_WORLD);
}

std::uint64_t sum_over_ranks(std::uint64_t value) {
    PMPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

SharedDir::SharedDir() {
    path_ = from_rank_0(rank() == 0 ? owner_.emplace().path().string() : "");
}

SharedDir::~SharedDir() {
    if (std::uncaught_exceptions() == 0) {
        barrier();
    }
}

std::string SharedDir::names() const {
    barrier();
    std::set<std::string> sorted;
    for (const auto& entry : std::filesystem::directory_iterator(path_)) {
        sorted.insert(entry.path().filename());
    }
    barrier();
    std::string joined;
    for (const std::string& name : sorted) {
        joined += (joined.empty() ? "" : " ") + name;
    }
    return joined;
}

Options small(AllocatorKind allocator, Mode mode) {
    return {.mode = mode,
            .allocator = allocator,
            .block_bytes = 4096,
            .extent_bytes = small_extent,
            .sync_on_close = false};
}

void append_share(Log& log, std::uint64_t first, std::uint64_t end, MPI_Comm comm) {
    for (const std::uint64_t id : ids_below(end, first + rank(comm), ranks(comm))) {
        log.append(id, history(id));
    }
}

void write_log(const std::filesystem::path& path, std::uint64_t end, const Options& options,
               MPI_Comm comm) {
    Log log(comm, path, options);
    log.close_after([&] { append_share(log, 0, end, comm); });
}

void check_log(const std::filesystem::path& path, std::uint64_t end, State state) {
    barrier();
    if (rank() == last_rank()) {
        const Reader reader(path);
        const Verification verified = reader.verify();
        INFO((verified.damage.empty() ? "no damage" : verified.damage.front().message));
        CHECK(verified.state == state);
        const Ids found = checked_ids(reader);
        CHECK(found.size() == end);
        CHECK(found == ids_below(end));
    }
    barrier();
}

void check_error_on_all(ErrorCode code, const std::string& text,
                        const std::function<void()>& call) {
    std::string message;
    check_error(code, text, [&] {
        try {
            call();
        } catch (const Error& error) {
            message = error.what();
            throw;
        }
    });
    CHECK(message == from_rank_0(message));
}

void for_each_allocator(const std::function<void(AllocatorKind, const SharedDir&)>& test) {
    for (const AllocatorKind allocator : allocators) {
        INFO("allocator ", std::string(to_string(allocator)));
        shim::reset();
        test(allocator, SharedDir());
    }
}

}  // namespace hlog::test
