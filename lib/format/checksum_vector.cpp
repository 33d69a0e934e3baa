// Compiled once for each instruction set, which xxHash tells from the compiler's flags.
// Use no C++ library code here: the linker could pick such a copy of it for all callers.

#include "format/checksum_vector.hpp"

#include <immintrin.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace hlog::format {
namespace {

// GCC 12 leaves xxHash without clearing the registers' upper halves, which slows all SSE code that
// follows, the user's too.

std::uint64_t xxh3_64(const void* bytes, std::size_t size) {
    const std::uint64_t hash = XXH3_64bits(bytes, size);
    _mm256_zeroupper();
    return hash;
}

void xxh3_128(const void* bytes, std::size_t size, std::uint64_t& low, std::uint64_t& high) {
    const XXH128_hash_t hash = XXH3_128bits(bytes, size);
    _mm256_zeroupper();
    low = hash.low64;
    high = hash.high64;
}

}  // namespace

#ifdef __AVX512F__
const VectorHashes avx512_hashes{xxh3_64, xxh3_128};
#else
const VectorHashes avx2_hashes{xxh3_64, xxh3_128};
#endif

}  // namespace hlog::format
