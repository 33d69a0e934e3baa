#include <csignal>
#include <iostream>
#include <string_view>

#include <hlog/mpi/writer.hpp>
#include <hlog/stop.hpp>

#include "physics.hpp"

constexpr std::uint64_t histories = 200'000;

// For the tutorial only: the rank sends itself the signal that would come from outside.
void rehearse(std::string_view mishap, std::uint64_t id) {
    if (mishap == "kill" && id >= 80'000) {
        std::raise(SIGKILL);
    }
    if (mishap == "time-limit" && id >= 150'000) {
        std::raise(SIGTERM);
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0, ranks = 0, status = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    hlog::catch_stop_signals();
    try {
        const hlog::Options options{.mode = hlog::Mode::create_or_resume, .flush_interval = 30};
        hlog::mpi::Writer<Collision> log(MPI_COMM_WORLD, "resumable.hlog", options);
        log.close_after([&] {
            for (std::uint64_t id = rank; id < histories && !hlog::stop_requested(); id += ranks) {
                if (!log.done(id)) {
                    rehearse(argc > 1 ? argv[1] : "", id);
                    log.append(id, transport(id));
                }
            }
        });
    } catch (const hlog::Error& error) {
        std::cerr << error.what() << '\n';
        status = 1;
    }
    MPI_Finalize();
    return status;
}
