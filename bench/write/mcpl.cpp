/// MCPL, a file per rank. Its particle is fixed; as set up here, it stores 64 bytes.

#include <mcpl.h>

#include <cmath>

#include "method.hpp"

namespace bench {
namespace {

using Particle = Record<64>;

std::string file_of(const Job& job) {
    return job.own_file() + ".mcpl";
}

void write_mcpl(const Job& job) {
    if (job.record_bytes != sizeof(Particle)) {
        throw std::invalid_argument("MCPL takes synthetic records of 64 bytes only");
    }
    const mcpl_outfile_t file = mcpl_create_outfile(file_of(job).c_str());
    mcpl_enable_doubleprec(file);
    mcpl_enable_universal_pdgcode(file, 2112);
    job.stream_of(0).for_each_id([&](std::uint64_t id) {
        const auto [x, y, z, u, v, energy, weight] = make_record<Particle>(id).values;
        // MCPL drops the largest component of the direction, so `u` and `v` come back exactly.
        const mcpl_particle_t particle{.ekin = energy,
                                       .polarisation = {},
                                       .position = {x, y, z},
                                       .direction = {u, v, std::sqrt(1 - u * u - v * v)},
                                       .time = static_cast<double>(id),
                                       .weight = weight,
                                       .pdgcode = 2112,
                                       .userflags = 0};
        mcpl_add_particle(file, &particle);
    });
    mcpl_close_outfile(file);
    sync_if_wanted(job, file_of(job));
}

void read_mcpl(const Job& job, const Visit& visit) {
    const mcpl_file_t file = mcpl_open_file(file_of(job).c_str());
    read_blocks(job, visit, [&](const Block& block) {
        auto* records = reinterpret_cast<Particle*>(block.bytes.data());
        for (Particle& record : std::span(records, block.records)) {
            const mcpl_particle_t* found = mcpl_read(file);
            require(found != nullptr, "mcpl_read");
            record = {static_cast<std::uint64_t>(found->time),
                      {found->position[0], found->position[1], found->position[2],
                       found->direction[0], found->direction[1], found->ekin, found->weight}};
        }
    });
    mcpl_close_file(file);
}

const Registration particles("mcpl", {"MCPL " MCPL_VERSION_STR
                                      "; a file per rank, not merged or compressed; double "
                                      "precision and one particle type, so 64 bytes a particle",
                                      0, write_mcpl, read_mcpl});

}  // namespace
}  // namespace bench
