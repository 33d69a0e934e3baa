#include "format/checksum.hpp"

#include <xxhash.h>
#ifdef HLOG_XXH_DISPATCH
#include <immintrin.h>
#include <xxh_x86dispatch.h>
#endif

namespace hlog::format {
namespace {

#ifdef HLOG_XXH_DISPATCH
[[gnu::target("avx")]] void zero_upper_halves() {
    _mm256_zeroupper();
}
#endif

/// Some builds of xxHash return with the upper halves of the vector registers still in use. The
/// caller's SSE code then runs at as little as half its speed until something clears them.
void leave_vector_code() {
#ifdef HLOG_XXH_DISPATCH
    if (__builtin_cpu_supports("avx")) {
        zero_upper_halves();
    }
#endif
}

// xxHash picks its vector code on first use, without a lock: do that before any thread starts.
[[maybe_unused]] const std::uint64_t first_use = checksum(Bytes(1024));

}  // namespace

std::uint64_t checksum(ByteView bytes) {
    const std::uint64_t hash = XXH3_64bits(bytes.data(), bytes.size());
    leave_vector_code();
    return hash;
}

Hash128 hash128(ByteView bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    leave_vector_code();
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
