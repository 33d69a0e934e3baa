#pragma once

/// Between OpenMC's particles and units, and those of <hlog/particle.hpp>.

#include <array>
#include <cstdint>

namespace hlog_openmc {

/// In the order of `openmc::ParticleType`: neutron, photon, electron, positron.
inline constexpr std::array<std::int32_t, 4> pdg_codes{2112, 22, 11, -11};

inline constexpr double ev_per_mev = 1e6;
inline constexpr double ms_per_s = 1e3;

/// The attribute for the factor by which a log's weights exceed those that OpenMC transported.
inline constexpr const char* strength_attribute = "source_strength";

}  // namespace hlog_openmc
