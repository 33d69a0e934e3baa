#pragma once

#include <cstdint>
#include <vector>

#include <hlog/appender.hpp>

#include "records.hpp"

namespace openmc {
class Particle;
}

namespace hlog_openmc {

/// What to log, and how to weigh it.
struct Watch {
    std::vector<bool> surfaces;  ///< By OpenMC's index.
    std::vector<bool> cells;     ///< Likewise. A cell covers those that fill it.
    double strength = 1;         ///< The factor that OpenMC gives its tallies.
};

/// Runs histories on one thread, and appends each when it has ended.
///
/// OpenMC has no hook for the end of a history, and its own bank of crossings is shared and has a
/// cap. So this calls a particle's events itself, in the order of OpenMC's own transport loop, and
/// looks at the particle between them. It changes nothing, and draws no random number.
class Recorder {
public:
    Recorder(const Watch& watch, hlog::Appender<Crossing, Collision> appender)
        : watch_(watch), appender_(appender) {}

    /// Runs history `index`, from 1, of this rank's part of the current generation.
    void run_history(std::int64_t index);

private:
    void cross(openmc::Particle& particle);
    void collide(openmc::Particle& particle);
    [[nodiscard]] hlog::Particle state_of(const openmc::Particle& particle) const;

    const Watch& watch_;
    hlog::Appender<Crossing, Collision> appender_;
    std::uint64_t history_ = 0;
    std::vector<Crossing> crossings_;
    std::vector<Collision> collisions_;
};

}  // namespace hlog_openmc
