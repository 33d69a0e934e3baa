#pragma once

// Copies a small record that the caller has just filled in. It goes by 8-byte words, since wider
// loads would have to wait for the caller's stores.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

namespace hlog::write {

inline constexpr std::size_t most_copied_words = 16;

constexpr bool can_copy_words(std::size_t bytes) {
    return bytes % 8 == 0 && bytes >= 8 && bytes <= 8 * most_copied_words;
}

/// Copies the first and the last `Span` bytes, which may overlap.
template <std::size_t Span>
[[gnu::always_inline]] inline void copy_ends(const std::byte* from, std::byte* to,
                                             std::size_t bytes) {
    for (const std::size_t start : {std::size_t{0}, bytes - Span}) {
        for (std::size_t at = 0; at < Span; at += 8) {
            std::uint64_t word = 0;
            std::memcpy(&word, from + start + at, sizeof word);
            asm("" : "+r"(word));  // Or the compiler would join the words.
            std::memcpy(to + start + at, &word, sizeof word);
        }
    }
}

/// For sizes that `can_copy_words`.
[[gnu::always_inline]] inline void copy_words(const std::byte* from, std::byte* to,
                                              std::size_t bytes) {
    if (bytes > 64) {
        copy_ends<64>(from, to, bytes);
    } else if (bytes > 32) {
        copy_ends<32>(from, to, bytes);
    } else if (bytes > 16) {
        copy_ends<16>(from, to, bytes);
    } else {
        copy_ends<8>(from, to, bytes);
    }
}

}  // namespace hlog::write
