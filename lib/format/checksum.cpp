#include "format/checksum.hpp"

#include <xxhash.h>

#include "format/checksum_avx2.hpp"

namespace hlog::format {

std::uint64_t checksum(ByteView bytes) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        return avx2::xxh3_64(bytes.data(), bytes.size());
    }
#endif
    return XXH3_64bits(bytes.data(), bytes.size());
}

Hash128 hash128(ByteView bytes) {
#ifdef __x86_64__
    if (Hash128 hash; __builtin_cpu_supports("avx2")) {
        avx2::xxh3_128(bytes.data(), bytes.size(), hash.low, hash.high);
        return hash;
    }
#endif
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return {hash.low64, hash.high64};
}

void seal(std::span<std::byte> bytes, Magic magic) {
    store_u64(bytes.data(), magic);
    store_u64(bytes.data() + sizeof magic, checksum(bytes.subspan(seal_bytes)));
}

bool starts_with(ByteView bytes, Magic magic) {
    return bytes.size() >= sizeof magic && Decoder(bytes).u64() == magic;
}

bool is_sealed(ByteView bytes, Magic magic) {
    return bytes.size() >= seal_bytes && starts_with(bytes, magic) &&
           Decoder(bytes.subspan(sizeof magic)).u64() == checksum(bytes.subspan(seal_bytes));
}

}  // namespace hlog::format
