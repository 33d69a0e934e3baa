#pragma once

/// The two tables of a log of hlog-openmc. Cells, materials and surfaces go by the model's IDs.

#include <cstdint>
#include <tuple>

#include <hlog/particle.hpp>
#include <hlog/record.hpp>

namespace hlog_openmc {

/// In place of an ID: outside the geometry, or a void.
inline constexpr std::int32_t no_id = -1;

/// A particle as it arrives at a surface, before a boundary condition or a weight window acts.
struct Crossing : hlog::Particle {
    std::int32_t surface = 0;
    std::int32_t cell = no_id;
    std::int32_t next_cell = no_id;
    std::int8_t sense = 0;  ///< 1 towards the surface's positive side, -1 towards the other.
};

/// A particle as it enters a collision.
struct Collision : hlog::Particle {
    double sigma_t = 0;
    std::int32_t cell = no_id;
    std::int32_t material = no_id;
    std::int32_t mt = 0;
};

inline auto hlog_describe(hlog::Tag<Crossing> /*tag*/) {
    using hlog::field;
    return std::tuple_cat(
        hlog_describe(hlog::Tag<hlog::Particle>{}),
        hlog::record(field("surface", &Crossing::surface), field("sense", &Crossing::sense),
                     field("cell", &Crossing::cell), field("next_cell", &Crossing::next_cell)));
}

inline auto hlog_describe(hlog::Tag<Collision> /*tag*/) {
    using hlog::field;
    return std::tuple_cat(
        hlog_describe(hlog::Tag<hlog::Particle>{}),
        hlog::record(field("sigma_t", &Collision::sigma_t, "1/cm"), field("cell", &Collision::cell),
                     field("material", &Collision::material), field("mt", &Collision::mt)));
}

}  // namespace hlog_openmc
