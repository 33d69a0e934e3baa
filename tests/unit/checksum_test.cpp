#include "format/checksum.hpp"

#include <doctest/doctest.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "format/checksum_vector.hpp"

#ifdef __x86_64__

namespace hlog::test {
namespace {

std::vector<format::VectorHashes> supported_hashes() {
    std::vector<format::VectorHashes> supported;
    if (__builtin_cpu_supports("avx2")) {
        supported.push_back(format::avx2_hashes);
    }
    if (__builtin_cpu_supports("avx512f")) {
        supported.push_back(format::avx512_hashes);
    }
    return supported;
}

/// Looks at the first four vector registers, which any vector code uses.
bool upper_halves_are_clear() {
    std::array<std::uint64_t, 8> halves{};
    asm volatile(
        "vextractf128 $1, %%ymm0, (%0)\n"
        "vextractf128 $1, %%ymm1, 16(%0)\n"
        "vextractf128 $1, %%ymm2, 32(%0)\n"
        "vextractf128 $1, %%ymm3, 48(%0)\n"
        :
        : "r"(halves.data())
        : "memory");
    return halves == decltype(halves){};
}

TEST_CASE("each instruction set gives the hashes of the plain library, and cleans up after it") {
    std::vector<std::uint8_t> bytes(70'000);
    std::generate(bytes.begin(), bytes.end(), std::mt19937(1));
    for (const format::VectorHashes& hashes : supported_hashes()) {
        for (std::size_t size = 0; size + 64 < bytes.size(); size += 1 + size / 16) {
            CAPTURE(size);
            const std::uint8_t* const start = &bytes[size % 64];
            const std::uint64_t narrow = hashes.xxh3_64(start, size);
            const bool clear_after_narrow = upper_halves_are_clear();
            format::Hash128 wide;
            hashes.xxh3_128(start, size, wide.low, wide.high);
            const bool clear_after_wide = upper_halves_are_clear();

            CHECK(narrow == XXH3_64bits(start, size));
            CHECK(wide.low == XXH3_128bits(start, size).low64);
            CHECK(wide.high == XXH3_128bits(start, size).high64);
            CHECK(clear_after_narrow);
            CHECK(clear_after_wide);
        }
    }
}

}  // namespace
}  // namespace hlog::test

#endif
