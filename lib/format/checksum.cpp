#include "format/checksum.hpp"

#include <xxhash.h>

#include "format/checksum_vector.hpp"

namespace hlog::format {
namespace {

/// Null if the processor has neither instruction set.
const VectorHashes* vector_hashes() {
#ifdef __x86_64__
    // Only the first processors with AVX-512 lack VBMI2. Wide registers can lower their clock,
    // which slows the caller and the kernel too.
    if (__builtin_cpu_supports("avx512vbmi2")) {
        return &avx512_hashes;
    }
    if (__builtin_cpu_supports("avx2")) {
        return &avx2_hashes;
    }
#endif
    return nullptr;
}

}  // namespace

std::uint64_t checksum(ByteView bytes) {
    if (const VectorHashes* const vector = vector_hashes()) {
        return vector->xxh3_64(bytes.data(), bytes.size());
    }
    return XXH3_64bits(bytes.data(), bytes.size());
}

Hash128 hash128(ByteView bytes) {
    if (const VectorHashes* const vector = vector_hashes()) {
        Hash128 hash;
        vector->xxh3_128(bytes.data(), bytes.size(), hash.low, hash.high);
        return hash;
    }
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
