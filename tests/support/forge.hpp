#pragma once

/// Finds the structures in the bytes of a log and puts valid checksums on whatever they hold.
/// Follows spec/format.md, not the library, and accepts any bytes.

#include <xxhash.h>

#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <vector>

#include <hlog/attributes.hpp>

namespace hlog::test {

inline constexpr std::size_t page = 4096;

inline std::uint64_t load(const Bytes& log, std::size_t at) {
    return boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(&log.at(at + 7)) -
                                          7);
}

inline void store(Bytes& log, std::size_t at, std::uint64_t value) {
    boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(&log.at(at + 7)) - 7, value);
}

struct Structure {
    enum Kind : std::uint8_t { other, block, index, marker, run_start, footer, header, slot };

    // Where a frame holds these.
    static constexpr std::size_t payload_bytes_at = 48;
    static constexpr std::size_t payload_checksum_at = 56;
    static constexpr std::size_t run_at = 64;
    static constexpr std::size_t writer_at = 72;
    static constexpr std::size_t sequence_at = 80;
    static constexpr std::size_t summary_at = 136;

    Kind kind = other;
    std::size_t offset = 0;
    std::size_t payload = 0;  ///< The end of what the first checksum covers.
    std::size_t end = 0;      ///< Likewise for the second, which only frames have.

    [[nodiscard]] bool is_frame() const { return kind < header; }
};

/// All that start with a magic and fit in the file, in order.
inline std::vector<Structure> structures(const Bytes& log) {
    std::vector<Structure> found;
    for (std::size_t at = 0; at + page <= log.size(); at += page) {
        const std::uint64_t magic = load(log, at);
        const std::uint64_t word = load(log, at + 16);
        const std::size_t room = (log.size() - at) / page * page;
        if (magic == 0x1A0A0D474F4C4889 && word >= page && word <= room) {
            found.push_back({Structure::header, at, at + word, at + word});
        } else if (magic == 0x0A544F4C534C4889) {
            found.push_back({Structure::slot, at, at + 512, at + 512});
        } else if (const std::size_t head = word & 0xFFFFFFFF;
                   magic == 0x454D4152464C4889 && head >= 64 && head <= room) {
            const std::uint64_t kind = word >> 32 & 0xFFFF;
            const std::size_t body =
                std::min(load(log, at + Structure::payload_bytes_at), room - head);
            found.push_back({kind <= Structure::footer ? Structure::Kind(kind) : Structure::other,
                             at, at + head, at + (head + body + page - 1) / page * page});
        }
    }
    return found;
}

/// Sets every checksum to zero.
inline void unseal(Bytes& log) {
    for (const Structure& structure : structures(log)) {
        store(log, structure.offset + 8, 0);
        if (structure.is_frame()) {
            store(log, structure.offset + Structure::payload_checksum_at, 0);
        }
    }
}

/// Computes every checksum that is zero.
inline void seal(Bytes& log) {
    const auto fill = [&](std::size_t at, std::size_t from, std::size_t to) {
        if (load(log, at) == 0) {
            store(log, at, XXH3_64bits(log.data() + from, to - from));
        }
    };
    for (const Structure& structure : structures(log)) {
        if (structure.is_frame()) {
            fill(structure.offset + Structure::payload_checksum_at, structure.payload,
                 structure.end);
        }
        fill(structure.offset + 8, structure.offset + 16, structure.payload);
    }
}

}  // namespace hlog::test
