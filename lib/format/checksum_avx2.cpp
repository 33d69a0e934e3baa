// Use no C++ library code here: the linker could pick its AVX2 copy for all callers.

#include "format/checksum_avx2.hpp"

#define XXH_INLINE_ALL
#define XXH_VECTOR XXH_AVX2
#include <xxhash.h>

namespace hlog::format::avx2 {

std::uint64_t xxh3_64(const void* bytes, std::size_t size) {
    return XXH3_64bits(bytes, size);
}

void xxh3_128(const void* bytes, std::size_t size, std::uint64_t& low, std::uint64_t& high) {
    const XXH128_hash_t hash = XXH3_128bits(bytes, size);
    low = hash.low64;
    high = hash.high64;
}

}  // namespace hlog::format::avx2
