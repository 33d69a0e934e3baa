#include <array>
#include <cstdint>
#include <iostream>
#include <vector>

#include <hlog/mpi/writer.hpp>
#include <hlog/reader.hpp>

struct Hit {
    std::uint64_t history;
    std::array<double, 3> r;
    double energy;
};

inline auto hlog_describe(hlog::Tag<Hit>) {
    return hlog::record(hlog::key("history", &Hit::history), hlog::field("r", &Hit::r, "cm"),
                        hlog::field("energy", &Hit::energy, "MeV"));
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0, ranks = 0, status = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    try {
        hlog::mpi::Writer<Hit> log(MPI_COMM_WORLD, "run.hlog", {.mode = hlog::Mode::replace});
        log.close_after([&] {  // Closes on every rank, even if one of them throws.
            for (std::uint64_t id = rank; id < 3000; id += ranks) {
                const std::vector<Hit> hits(id % 3, Hit{id, {0, 0, 1}, 2.5});  // Your physics.
                log.append(id, hits);  // Waits for no other rank.
            }
        });
        if (rank == 0) {
            const hlog::Reader reader("run.hlog");  // Needs no MPI.
            double energy = 0;
            for (const Hit& hit : reader.records<Hit>()) {
                energy += hit.energy;
            }
            std::cout << energy / reader.count().histories.value() << " MeV per history\n";
        }
    } catch (const hlog::Error& error) {
        std::cerr << error.what() << '\n';
        status = 1;
    }
    MPI_Finalize();
    return status;
}
