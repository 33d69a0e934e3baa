#pragma once

/// Real histories: the OpenMC tracks in examples/data, as a transport code would hold them.

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace bench {

/// 88 bytes of fields, and 8 of padding.
struct Track {
    std::uint64_t history;
    std::uint16_t track;
    std::uint16_t step;
    std::array<double, 3> r;
    std::array<double, 3> u;
    double energy;
    double time;
    double weight;
    std::int32_t cell;
};

struct Tracks {
    std::vector<Track> records;
    /// Where each history starts in `records`, and then where the last ends.
    std::vector<std::size_t> starts;
};

/// Reads the file at the first call.
const Tracks& sample_tracks();

/// Depends on every field, and not on the padding.
std::uint64_t hash_of(const Track& record);

}  // namespace bench
