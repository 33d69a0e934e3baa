#pragma once

/// One vocabulary for particles, with MCPL's names and units. The adapters write it, and the
/// converters read and write it, so a phase space goes from any format to any other unmapped.

#include <cstdint>

#include <hlog/record.hpp>
#include <hlog/schema.hpp>

namespace hlog {

/// A log may have more fields than these, and other types of number for them.
struct Particle {
    std::uint64_t history = 0;
    std::int32_t pdgcode = 0;  ///< 2112 for a neutron, 22 for a photon, 11 for an electron.
    double ekin = 0;           ///< MeV.
    double x = 0;              ///< cm.
    double y = 0;
    double z = 0;
    double ux = 0;  ///< The direction, of length 1.
    double uy = 0;
    double uz = 1;
    double time = 0;  ///< ms.
    double weight = 1;
};

inline auto hlog_describe(Tag<Particle> /*tag*/) {
    return record(key("history", &Particle::history), field("pdgcode", &Particle::pdgcode),
                  field("ekin", &Particle::ekin, "MeV"), field("x", &Particle::x, "cm"),
                  field("y", &Particle::y, "cm"), field("z", &Particle::z, "cm"),
                  field("ux", &Particle::ux), field("uy", &Particle::uy),
                  field("uz", &Particle::uz), field("time", &Particle::time, "ms"),
                  field("weight", &Particle::weight));
}

inline Schema particle_schema() {
    return schema_of<Particle>();
}

}  // namespace hlog
