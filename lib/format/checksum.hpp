#pragma once

#include <cstdint>
#include <span>

#include "format/bytes.hpp"

namespace hlog::format {

/// XXH3-64.
std::uint64_t checksum(ByteView bytes);

struct Hash128 {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
};

/// XXH3-128.
Hash128 hash128(ByteView bytes);

// A header, a slot and a frame header all start with a magic and the checksum of the rest.

/// The 8 bytes of a magic, as the little-endian number that they make.
using Magic = std::uint64_t;
inline constexpr std::size_t seal_bytes = 16;

/// Fills in the first 16 bytes.
void seal(std::span<std::byte> bytes, Magic magic);

bool starts_with(ByteView bytes, Magic magic);
bool is_sealed(ByteView bytes, Magic magic);

}  // namespace hlog::format
