#pragma once

// Drops each value that equals the one before, and puts it back. A bit for each value, lowest
// first, is set if it was kept. All arrays need the slack of `Columns` after them.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "codec/simd.hpp"
#include "model/element.hpp"

namespace hlog::codec {

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics)

/// For each pattern of bits over one register of `T`, the 32-bit words to pick from another.
template <class T, bool Restore>
inline constexpr auto repeat_shuffles = [] {
    constexpr std::size_t lanes = 32 / sizeof(T);
    constexpr std::size_t words = 8 / lanes;
    std::array<std::array<std::uint32_t, 8>, 1 << lanes> table{};
    for (std::size_t bits = 0; bits < table.size(); ++bits) {
        std::size_t kept = 0;
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const bool set = (bits >> lane & 1) != 0;
            // Restoring starts at the register's first value, kept here or earlier.
            kept += Restore && set && lane != 0 ? 1 : 0;
            for (std::size_t word = 0; word < words; ++word) {
                table[bits][(Restore ? lane : kept) * words + word] =
                    static_cast<std::uint32_t>((Restore ? kept : lane) * words + word);
            }
            kept += !Restore && set ? 1 : 0;
        }
    }
    return table;
}();

[[gnu::target("avx2")]] inline __m256i load_register(const void* from) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

/// Does the eight values of each byte of `bits` but the first. Returns the new end of `kept`.
template <class T>
[[gnu::target("avx2")]] T* drop_repeats_avx2(const T* values, std::span<std::byte> bits, T* kept) {
    constexpr std::size_t lanes = 32 / sizeof(T);
    for (std::size_t byte = 1; byte < bits.size(); ++byte) {
        unsigned all = 0;
#pragma GCC unroll 2
        for (std::size_t lane = 0; lane < 8; lane += lanes) {
            const __m256i now = load_register(values + 8 * byte + lane);
            const __m256i before = load_register(values + 8 * byte + lane - 1);
            const unsigned changed =
                lanes == 4
                    ? 15 ^ _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(now, before)))
                    : 255 ^
                          _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(now, before)));
            const __m256i picks = load_register(&repeat_shuffles<T, false>[changed]);
            _mm256_storeu_si256(reinterpret_cast<__m256i*>(kept),
                                _mm256_permutevar8x32_epi32(now, picks));
            kept += __builtin_popcount(changed);
            all |= changed << lane;
        }
        bits[byte] = static_cast<std::byte>(all);
    }
    return kept;
}

template <class T>
[[gnu::target("avx2")]] void restore_repeats_avx2(const T* kept, const std::byte* bits,
                                                  std::size_t count, T* out) {
    constexpr std::size_t lanes = 32 / sizeof(T);
    std::size_t taken = 0;
    for (std::size_t at = 0; at < count; at += 8) {
        const auto all = static_cast<unsigned>(bits[at / 8]);
#pragma GCC unroll 2
        for (std::size_t lane = 0; lane < 8; lane += lanes) {
            const unsigned changed = all >> lane & ((1U << lanes) - 1);
            const __m256i from = load_register(kept + (taken + (changed & 1) - 1));
            const __m256i picks = load_register(&repeat_shuffles<T, true>[changed]);
            _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + at + lane),
                                _mm256_permutevar8x32_epi32(from, picks));
            taken += __builtin_popcount(changed);
        }
    }
}

// NOLINTEND(portability-simd-intrinsics)
#endif

/// Returns how many values went to `kept`.
template <class T>
std::size_t drop_repeats(const T* values, std::size_t count, std::byte* bits, T* kept) {
    T* end = kept;
    for (std::size_t at = 0; at < count; at += 8) {
        unsigned all = 0;
        T before = at == 0 ? static_cast<T>(~values[0]) : values[at - 1];
        for (std::size_t i = 0; i < 8 && at + i < count; ++i) {
            const T value = *end = values[at + i];
            const unsigned changed = value != before ? 1 : 0;
            before = value;
            end += changed;
            all |= changed << i;
        }
        bits[at / 8] = static_cast<std::byte>(all);
#ifdef __x86_64__
        if constexpr (sizeof(T) >= 4) {
            if (at == 0 && count >= 16 && has_avx2()) {
                end = drop_repeats_avx2(values, {bits, count / 8}, end);
                at = count / 8 * 8 - 8;
            }
        }
#endif
    }
    return static_cast<std::size_t>(end - kept);
}

/// The first bit must be set.
template <class T>
void restore_repeats(const T* kept, const std::byte* bits, std::size_t count, T* out) {
#ifdef __x86_64__
    if constexpr (sizeof(T) >= 4) {
        if (has_avx2()) {
            return restore_repeats_avx2(kept, bits, count, out);
        }
    }
#endif
    std::size_t taken = 0;
    for (std::size_t at = 0; at < count; at += 8) {
        const auto all = static_cast<unsigned>(bits[at / 8]);
#pragma GCC unroll 8
        for (std::size_t i = 0; i < 8; ++i) {
            taken += all >> i & 1;
            out[at + i] = kept[taken - 1];
        }
    }
}

inline std::size_t count_bits(std::span<const std::byte> bytes) {
    std::size_t total = 0;
    std::size_t at = 0;
    for (; at + 8 <= bytes.size(); at += 8) {
        total += std::popcount(load<std::uint64_t>(&bytes[at]));
    }
    for (; at < bytes.size(); ++at) {
        total += std::popcount(static_cast<unsigned>(bytes[at]));
    }
    return total;
}

}  // namespace hlog::codec
