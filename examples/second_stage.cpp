// A log as the source of a second simulation. The neutrons that left the back of hlog-slab's slab
// fly on to a disc, and those that hit it go to a new log:
//
//     mpiexec -n 4 second_stage slab.hlog disc.hlog

#include <cmath>
#include <cstdint>
#include <iostream>
#include <span>
#include <vector>

#include <hlog/mpi/reader.hpp>
#include <hlog/mpi/writer.hpp>

#include "slab/physics.hpp"

using slab::Neutron;

/// Moves `neutron` 10 cm along z, and tells whether it is then within 10 cm of the axis.
static bool hits_disc(Neutron& neutron) {
    const double flight = 10 / neutron.u[2];
    for (int axis = 0; axis < 3; ++axis) {
        neutron.r[axis] += flight * neutron.u[axis];
    }
    return std::hypot(neutron.r[0], neutron.r[1]) < 10;
}

static void second_stage(const char* in, const char* out, hlog::Share share) {
    const hlog::Reader source = hlog::mpi::open(MPI_COMM_WORLD, in);  // Rank 0 reads the index.
    const hlog::Converter to_neutrons(source.schema(), hlog::schema_of<Neutron>());
    hlog::mpi::Writer<Neutron> log(MPI_COMM_WORLD, out, {.attributes = source.attributes()});
    log.close_after([&] {
        // Each history comes whole to one rank, however many ranks wrote the source.
        hlog::Scan scan = source.scan({.share = share, .where = "u[2] > 0"});
        std::vector<Neutron> neutrons;
        std::vector<Neutron> hits;
        std::uint64_t followed = 0;
        while (const hlog::Chunk* chunk = scan.next()) {
            chunk->for_each_history([&](std::span<const std::byte> records) {
                neutrons.resize(records.size() / source.schema().record_bytes());
                to_neutrons(records.data(), neutrons.data(), neutrons.size());
                hits.clear();
                for (Neutron& neutron : neutrons) {
                    if (hits_disc(neutron)) {
                        hits.push_back(neutron);
                    }
                }
                log.append(neutrons[0].history, hits);
                ++followed;
            });
        }
        // The primaries that sent nothing this way count too: tallies stay per primary.
        log.append_unnamed(source.count({.share = share}).histories.value() - followed);
    });
}

int main(int argc, char** argv) {
    if (argc != 3) {
        std::cerr << "usage: second_stage SLAB_LOG OUT\n";
        return 2;
    }
    MPI_Init(&argc, &argv);
    int rank = 0, ranks = 0, status = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    try {
        second_stage(argv[1], argv[2], {std::uint64_t(rank), std::uint64_t(ranks)});
    } catch (const hlog::Error& error) {  // The same on every rank.
        if (rank == 0) {
            std::cerr << error.what() << '\n';
        }
        status = 2;
    }
    MPI_Finalize();
    return status;
}
