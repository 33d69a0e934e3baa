// Performs one scripted run on all ranks. An error ends the job.

#include <fstream>
#include <iostream>

#include <hlog/mpi/writer.hpp>

#include "script.hpp"

int main(int argc, char** argv) {
    if (argc != 3) {
        std::cerr << "usage: write-run-mpi FILE SCRIPT\n";
        return 2;
    }
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::ifstream script(argv[2]);
    hlog::test::perform(script, rank, [&](const auto& tables, const auto& options) {
        return hlog::mpi::RawWriter(MPI_COMM_WORLD, argv[1], tables, options);
    });
    MPI_Finalize();
}
