#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include <hlog/record.hpp>

// One record of the log.
struct Collision {
    std::uint64_t history;  // The ID of the photon.
    std::uint32_t number;   // 1 for its first collision, 2 for its second, and so on.
    double z;
    double deposit;
};

// Tells hlog the name and the unit of each member.
inline auto hlog_describe(hlog::Tag<Collision>) {
    return hlog::record(
        hlog::key("history", &Collision::history), hlog::field("number", &Collision::number),
        hlog::field("z", &Collision::z, "cm"), hlog::field("deposit", &Collision::deposit, "keV"));
}

// Random numbers in [0, 1), by the SplitMix64 method.
struct Random {
    std::uint64_t state;

    double operator()() {
        std::uint64_t x = state += 0x9e3779b97f4a7c15;
        x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
        x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
        return static_cast<double>((x ^ (x >> 31)) >> 11) * 0x1p-53;
    }
};

// Follows one photon until it is absorbed or leaves the crystal.
inline std::vector<Collision> transport(std::uint64_t id) {
    const double thickness = 5;     // cm
    const double sigma = 0.3;       // Collisions per cm.
    const double absorption = 0.2;  // The chance that a collision absorbs the photon.

    Random uniform{id};  // The same ID always gives the same history.
    double z = 0, energy = 662;
    double w = 1;  // The cosine of the angle to the z axis.
    std::vector<Collision> collisions;
    for (std::uint32_t number = 1;; ++number) {
        z -= w * std::log(1 - uniform()) / sigma;
        if (z < 0 || z > thickness) {
            return collisions;
        }
        if (uniform() < absorption) {
            collisions.push_back({id, number, z, energy});
            return collisions;
        }
        const double mu = 2 * uniform() - 1;
        const double phi = 2 * std::numbers::pi * uniform();
        const double scattered = energy / (1 + energy / 511 * (1 - mu));  // Compton's formula.
        collisions.push_back({id, number, z, energy - scattered});
        energy = scattered;
        w = w * mu + std::sqrt((1 - w * w) * (1 - mu * mu)) * std::cos(phi);
    }
}
