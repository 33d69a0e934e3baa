#include "tracks.hpp"

#include <bit>
#include <fstream>

#include "method.hpp"

namespace bench {
namespace {

/// The file is little-endian, has a NumPy header of version 1, and packs the fields of `Track`.
Tracks read_tracks() {
    std::ifstream in(HLOG_SAMPLE_TRACKS, std::ios::binary);
    const auto read = [&in](auto&... fields) {
        (in.read(reinterpret_cast<char*>(&fields), sizeof fields), ...);
        return in.good();
    };
    std::array<char, 8> magic{};
    std::uint16_t header_bytes = 0;
    require(read(magic, header_bytes), "reading " HLOG_SAMPLE_TRACKS);
    in.ignore(header_bytes);

    Tracks tracks;
    for (Track next{}; read(next.history, next.track, next.step, next.r, next.u, next.energy,
                            next.time, next.weight, next.cell);) {
        if (tracks.records.empty() || tracks.records.back().history != next.history) {
            tracks.starts.push_back(tracks.records.size());
        }
        tracks.records.push_back(next);
    }
    require(tracks.starts.size() > 1, "reading " HLOG_SAMPLE_TRACKS);
    tracks.starts.push_back(tracks.records.size());
    return tracks;
}

}  // namespace

const Tracks& sample_tracks() {
    static const Tracks tracks = read_tracks();
    return tracks;
}

std::uint64_t hash_of(const Track& record) {
    std::uint64_t sum = record.history;
    const auto add = [&sum](std::uint64_t bits) { sum = std::rotl(sum, 5) + bits; };
    add(std::uint64_t{record.track} << 48 | std::uint64_t{record.step} << 32 |
        static_cast<std::uint32_t>(record.cell));
    for (const double value : {record.r[0], record.r[1], record.r[2], record.u[0], record.u[1],
                               record.u[2], record.energy, record.time, record.weight}) {
        add(std::bit_cast<std::uint64_t>(value));
    }
    return sum;
}

}  // namespace bench
