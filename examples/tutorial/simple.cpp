#include <iostream>

#include <hlog/mpi/writer.hpp>

#include "physics.hpp"

constexpr std::uint64_t histories = 200'000;

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0, ranks = 0, status = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    try {
        const hlog::Options options{.mode = hlog::Mode::replace};
        hlog::mpi::Writer<Collision> log(MPI_COMM_WORLD, "simple.hlog", options);
        log.close_after([&] {
            for (std::uint64_t id = rank; id < histories; id += ranks) {
                log.append(id, transport(id));
            }
        });
    } catch (const hlog::Error& error) {
        std::cerr << error.what() << '\n';
        status = 1;
    }
    MPI_Finalize();
    return status;
}
