#pragma once

/// Analogue neutron transport through a slab that fills 0 <= z <= thickness. A pencil beam enters
/// along z. The cross sections are invented, and do not depend on the energy.

#include <array>
#include <cstdint>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/open_history.hpp>
#include <hlog/record.hpp>

namespace slab {

enum class Face : std::uint8_t { front, back };

inline auto hlog_describe(hlog::Tag<Face>) {
    return hlog::enumeration<Face>({{"front", Face::front}, {"back", Face::back}});
}

/// A neutron as it leaves the slab.
struct Neutron {
    std::uint64_t history;
    Face face;
    std::uint16_t generation;  ///< 0 for the primary, 1 for its secondaries, and so on.
    std::uint32_t collisions;  ///< Those of its ancestors included.
    std::array<double, 3> r;
    std::array<double, 3> u;
    double energy;
};

inline auto hlog_describe(hlog::Tag<Neutron>) {
    return hlog::record(
        hlog::key("history", &Neutron::history), hlog::field("face", &Neutron::face),
        hlog::field("generation", &Neutron::generation),
        hlog::field("collisions", &Neutron::collisions), hlog::field("r", &Neutron::r, "cm"),
        hlog::field("u", &Neutron::u), hlog::field("energy", &Neutron::energy, "MeV"));
}

/// A primary as it starts.
struct Source {
    std::uint64_t history;
    std::array<double, 3> r;
    std::array<double, 3> u;
    double energy;
};

inline auto hlog_describe(hlog::Tag<Source>) {
    return hlog::record(hlog::key("history", &Source::history), hlog::field("r", &Source::r, "cm"),
                        hlog::field("u", &Source::u),
                        hlog::field("energy", &Source::energy, "MeV"));
}

enum class Reaction : std::uint8_t { elastic, capture, n2n };

inline auto hlog_describe(hlog::Tag<Reaction>) {
    return hlog::enumeration<Reaction>(
        {{"elastic", Reaction::elastic}, {"capture", Reaction::capture}, {"n2n", Reaction::n2n}});
}

struct Collision {
    std::uint64_t history;
    Reaction reaction;
    std::uint16_t generation;
    std::array<double, 3> r;
    double energy;  ///< Of the neutron that comes in.
};

inline auto hlog_describe(hlog::Tag<Collision>) {
    return hlog::record(
        hlog::key("history", &Collision::history), hlog::field("reaction", &Collision::reaction),
        hlog::field("generation", &Collision::generation), hlog::field("r", &Collision::r, "cm"),
        hlog::field("energy", &Collision::energy, "MeV"));
}

/// A history with all three, to which the physics adds records as it finds them.
using Track = hlog::OpenHistory<Neutron, Source, Collision>;

struct Problem {
    std::uint64_t seed = 1;
    double thickness = 5;  ///< cm

    /// All that decides what a history does.
    [[nodiscard]] hlog::Attributes attributes() const;

    /// The chance that a primary crosses with no collision.
    [[nodiscard]] double uncollided_transmission() const;

    /// Follows primary `id` and its secondaries, and leaves those that escape in `escaped`.
    /// The result depends on the problem and on `id` alone. A `track` gets all the records.
    void run_history(std::uint64_t id, std::vector<Neutron>& escaped, Track* track = nullptr) const;
};

}  // namespace slab
