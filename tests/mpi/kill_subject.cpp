/// The job that test_kill.py kills.
///
///     kill-subject write LOG ALLOCATOR create|resume END EVENTS IO
///     kill-subject check LOG
///     kill-subject digest LOG
///
/// `write` computes the histories below END that are not done yet. Each rank tells the pipe EVENTS
/// what it has reached, and in the end waits to be killed, so that its process ID stays its own.
/// `check` prints the log's state and then its histories, each of which it has checked.
/// `digest` prints any log's state, number of histories and digest, and `count` just the number.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include <hlog/mpi/writer.hpp>

#include "mpi/histories.hpp"

/// Writes in two steps, so that kills often leave a torn frame. The kernel alone rarely would.
extern "C" int MPI_File_write_at(MPI_File file, MPI_Offset offset, const void* data, int count,
                                 MPI_Datatype type, MPI_Status* status) {
    PMPI_File_write_at(file, offset, data, count / 2, type, status);
    ::usleep(200);
    return PMPI_File_write_at(file, offset, data, count, type, status);
}

/// The same for hlog's own threads, whose writes also finish out of order.
extern "C" ssize_t pwrite64(int file, const void* data, std::size_t bytes, off64_t offset) {
    if (::gettid() != ::getpid()) {
        ::syscall(SYS_pwrite64, file, data, bytes / 8192 * 4096, offset);
        ::usleep(offset / 4096 % 5 * 100);
    }
    return ::syscall(SYS_pwrite64, file, data, bytes, offset);
}

namespace hlog::test {
namespace {

void write(const std::vector<std::string>& arguments) {
    ::alarm(120);
    const AllocatorKind allocator = parse_allocator(arguments.at(3));
    const Io io = parse_io(arguments.at(7));
    const bool threads_call_mpi = io != Io::blocking && allocator != AllocatorKind::fetch_add;
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, threads_call_mpi ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                    &level);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int events = ::open(arguments.at(6).c_str(), O_WRONLY);
    const auto tell = [&](const std::string& event) {
        const std::string line = std::to_string(rank) + " " + event + "\n";
        if (::write(events, line.data(), line.size()) != static_cast<ssize_t>(line.size())) {
            std::abort();
        }
    };
    tell("started " + std::to_string(::getpid()));
    MPI_Barrier(MPI_COMM_WORLD);

    tell("opening");
    mpi::Writer<Step> log(MPI_COMM_WORLD, arguments.at(2),
                          {.mode = arguments.at(4) == "resume" ? Mode::resume : Mode::create,
                           .allocator = allocator,
                           .block_bytes = 4096,
                           .extent_bytes = small_extent,
                           .io = io});
    tell("opened");
    std::string unflushed;
    std::uint64_t appended = 0;
    for (const std::uint64_t id : ids_below(std::stoull(arguments.at(5)), rank, ranks)) {
        if (log.done(id)) {
            continue;
        }
        log.append(id, history(id));
        unflushed += " " + std::to_string(id);
        if (++appended % 40 == 0) {
            appended % 200 == 0 ? log.sync() : log.flush();
            tell("flushed" + std::exchange(unflushed, {}));
            if (appended % 200 == 0) {
                tell("synced");
            }
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    tell("closing");
    log.close();
    tell("closed" + unflushed);
    ::pause();
}

void check(const std::string& path) {
    const Reader reader(path);
    const Verification verified = reader.verify();
    for (const Damage& damage : verified.damage) {
        std::fprintf(stderr, "%s\n", damage.message.c_str());
    }
    std::puts(std::string(to_string(verified.state)).c_str());
    for (const std::uint64_t id : checked_ids(reader)) {
        std::puts(std::to_string(id).c_str());
    }
}

void digest(const std::string& path) {
    const Reader reader(path);
    const Verification verified = reader.verify();
    std::printf("%s %s %s\n", std::string(to_string(verified.state)).c_str(),
                std::to_string(verified.counts.histories.value()).c_str(), reader.digest().c_str());
}

}  // namespace
}  // namespace hlog::test

int main(int argc, char** argv) {
    const std::vector<std::string> arguments(argv, argv + argc);
    if (arguments.at(1) == "write") {
        hlog::test::write(arguments);
    } else if (arguments.at(1) == "digest") {
        hlog::test::digest(arguments.at(2));
    } else {
        hlog::test::check(arguments.at(2));
    }
}
