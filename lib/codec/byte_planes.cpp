#include "codec/byte_planes.hpp"

#include <algorithm>
#include <bit>

#include "codec/simd.hpp"

namespace hlog::codec {
namespace {

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics, modernize-avoid-c-arrays)

/// Number the bytes of the registers' lower halves in turn, and likewise the upper halves. A round
/// rotates the bits of each byte's number left by one. A transposition is several such rounds.
template <std::size_t Width>
[[gnu::target("avx2"), gnu::always_inline]] inline void interleave(__m256i (&bytes)[Width],
                                                                   int rounds) {
#pragma GCC unroll 4
    for (int round = 0; round < rounds; ++round) {
        __m256i mixed[Width];
#pragma GCC unroll 4
        for (std::size_t i = 0; i < Width / 2; ++i) {
            mixed[2 * i] = _mm256_unpacklo_epi8(bytes[i], bytes[i + Width / 2]);
            mixed[2 * i + 1] = _mm256_unpackhi_epi8(bytes[i], bytes[i + Width / 2]);
        }
#pragma GCC unroll 8
        for (std::size_t i = 0; i < Width; ++i) {
            bytes[i] = mixed[i];
        }
    }
}

/// These two take 32 values at a time, and return how many they did.
template <std::size_t Width>
[[gnu::target("avx2")]] std::size_t split_avx2(const std::byte* values, std::size_t count,
                                               std::byte* planes) {
    std::size_t done = 0;
    for (; done + 32 <= count; done += 32) {
        const auto* const from = reinterpret_cast<const __m128i*>(values + done * Width);
        __m256i bytes[Width];
#pragma GCC unroll 8
        for (std::size_t i = 0; i < Width; ++i) {
            bytes[i] = _mm256_loadu2_m128i(from + Width + i, from + i);
        }
        interleave(bytes, 4);
#pragma GCC unroll 8
        for (std::size_t i = 0; i < Width; ++i) {
            _mm256_storeu_si256(reinterpret_cast<__m256i*>(planes + i * count + done), bytes[i]);
        }
    }
    return done;
}

template <std::size_t Width>
[[gnu::target("avx2")]] std::size_t join_avx2(std::array<const std::byte*, 8> planes,
                                              std::size_t count, std::byte* values) {
    std::size_t done = 0;
    for (; done + 32 <= count; done += 32) {
        __m256i bytes[Width];
#pragma GCC unroll 8
        for (std::size_t i = 0; i < Width; ++i) {
            bytes[i] = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(planes[i] + done));
        }
        interleave(bytes, std::countr_zero(Width));
        auto* const to = reinterpret_cast<__m128i*>(values + done * Width);
#pragma GCC unroll 8
        for (std::size_t i = 0; i < Width; ++i) {
            _mm256_storeu2_m128i(to + Width + i, to + i, bytes[i]);
        }
    }
    return done;
}

// NOLINTEND(portability-simd-intrinsics, modernize-avoid-c-arrays)
#endif

}  // namespace

void split_planes(const std::byte* values, std::size_t count, std::size_t width,
                  std::byte* planes) {
    std::size_t done = 0;
#ifdef __x86_64__
    if (width > 1 && has_avx2()) {
        done = (width == 8   ? split_avx2<8>
                : width == 4 ? split_avx2<4>
                             : split_avx2<2>)(values, count, planes);
    }
#endif
    for (std::size_t plane = 0; plane < width; ++plane) {
        for (std::size_t i = done; i < count; ++i) {
            planes[plane * count + i] = values[i * width + plane];
        }
    }
}

void join_planes(const std::array<const std::byte*, 8>& planes, std::size_t count,
                 std::size_t width, std::byte* values) {
    std::size_t done = 0;
#ifdef __x86_64__
    if (width > 1 && has_avx2()) {
        done = (width == 8   ? join_avx2<8>
                : width == 4 ? join_avx2<4>
                             : join_avx2<2>)(planes, count, values);
    }
#endif
    for (std::size_t plane = 0; plane < width; ++plane) {
        const std::byte* const from = planes[plane];
        for (std::size_t i = done; i < count; ++i) {
            values[i * width + plane] = from[i];
        }
    }
}

}  // namespace hlog::codec
