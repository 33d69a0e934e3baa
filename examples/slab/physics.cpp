#include "slab/physics.hpp"

#include <cmath>
#include <cstddef>
#include <numbers>

namespace slab {

namespace {

using Vector = std::array<double, 3>;

// Macroscopic cross sections in 1/cm. With capture above (n,2n), any thickness is subcritical.
constexpr double sigma_elastic = 0.26;
constexpr double sigma_capture = 0.08;
constexpr double sigma_n2n = 0.06;
constexpr double sigma_total = sigma_elastic + sigma_capture + sigma_n2n;
constexpr double mass_ratio = 9;        // Of the nucleus to the neutron.
constexpr double source_energy = 14.1;  // MeV

/// SplitMix64, started at a point that the seed and the history choose.
class Random {
public:
    Random(std::uint64_t seed, std::uint64_t history) : state_(mix(mix(seed) + history)) {}

    /// Uniform, and never 0 or 1.
    double operator()() {
        state_ += 0x9e3779b97f4a7c15;
        return (static_cast<double>(mix(state_) >> 12) + 0.5) * 0x1p-52;
    }

private:
    static std::uint64_t mix(std::uint64_t bits) {
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return bits ^ (bits >> 31);
    }

    std::uint64_t state_;
};

Vector isotropic(Random& random) {
    const double cosine = 2 * random() - 1;
    const double sine = std::sqrt(1 - cosine * cosine);
    const double azimuth = 2 * std::numbers::pi * random();
    return {sine * std::cos(azimuth), sine * std::sin(azimuth), cosine};
}

Vector along(const Vector& start, double distance, const Vector& direction) {
    return {start[0] + distance * direction[0], start[1] + distance * direction[1],
            start[2] + distance * direction[2]};
}

/// Off a nucleus at rest, isotropic in the centre-of-mass frame.
void scatter(Neutron& neutron, Random& random) {
    const Vector velocity = along(neutron.u, mass_ratio, isotropic(random));
    const double speed = std::hypot(velocity[0], velocity[1], velocity[2]);
    const double kept = speed / (1 + mass_ratio);
    neutron.u = along({}, 1 / speed, velocity);
    neutron.energy *= kept * kept;
}

/// The two neutrons leave isotropically and share the energy. Returns the new one.
Neutron multiply(Neutron& neutron, Random& random) {
    Neutron secondary = neutron;
    ++secondary.generation;
    secondary.energy *= random();
    secondary.u = isotropic(random);
    neutron.energy -= secondary.energy;
    neutron.u = isotropic(random);
    return secondary;
}

Reaction pick_reaction(Random& random) {
    const double drawn = random() * sigma_total;
    if (drawn < sigma_capture) {
        return Reaction::capture;
    }
    return drawn < sigma_capture + sigma_n2n ? Reaction::n2n : Reaction::elastic;
}

/// Follows `neutron` until it escapes (true) or is captured, adding its secondaries to `bank`.
bool follow(Neutron& neutron, double thickness, Random& random, std::vector<Neutron>& bank,
            Track* track) {
    while (true) {
        const double flight = -std::log(random()) / sigma_total;
        const Vector next = along(neutron.r, flight, neutron.u);
        if (next[2] < 0 || next[2] > thickness) {
            neutron.face = next[2] < 0 ? Face::front : Face::back;
            const double plane = neutron.face == Face::front ? 0 : thickness;
            neutron.r = along(neutron.r, (plane - neutron.r[2]) / neutron.u[2], neutron.u);
            neutron.r[2] = plane;
            return true;
        }
        neutron.r = next;
        ++neutron.collisions;
        const Reaction reaction = pick_reaction(random);
        if (track != nullptr) {
            track->add(Collision{neutron.history, reaction, neutron.generation, neutron.r,
                                 neutron.energy});
        }
        if (reaction == Reaction::capture) {
            return false;
        }
        if (reaction == Reaction::n2n) {
            bank.push_back(multiply(neutron, random));
        } else {
            scatter(neutron, random);
        }
    }
}

}  // namespace

hlog::Attributes Problem::attributes() const {
    return {{"seed", seed},
            {"thickness_cm", thickness},
            {"sigma_elastic_per_cm", sigma_elastic},
            {"sigma_capture_per_cm", sigma_capture},
            {"sigma_n2n_per_cm", sigma_n2n},
            {"mass_ratio", mass_ratio},
            {"source_energy_MeV", source_energy}};
}

double Problem::uncollided_transmission() const {
    return std::exp(-sigma_total * thickness);
}

void Problem::run_history(std::uint64_t id, std::vector<Neutron>& escaped, Track* track) const {
    Random random(seed, id);
    // The vector is the bank too: those that escaped gather at its front as the rest are followed.
    escaped.assign(1, {id, Face::front, 0, 0, {0, 0, 0}, {0, 0, 1}, source_energy});
    if (track != nullptr) {
        track->add(Source{id, escaped[0].r, escaped[0].u, escaped[0].energy});
    }
    std::size_t escapes = 0;
    for (std::size_t next = 0; next < escaped.size(); ++next) {
        Neutron neutron = escaped[next];
        if (follow(neutron, thickness, random, escaped, track)) {
            escaped[escapes++] = neutron;
            if (track != nullptr) {
                track->add(neutron);
            }
        }
    }
    escaped.resize(escapes);
}

}  // namespace slab
