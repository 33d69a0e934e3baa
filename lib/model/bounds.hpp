#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <hlog/info.hpp>

#include "model/layout.hpp"

namespace hlog {

/// A column's min and max as ordinals: unsigned numbers that compare as the values do, so that
/// merging needs no types and raises no floating-point exception.
struct Extremes {
    std::uint64_t min = 0;
    std::uint64_t max = 0;

    bool operator==(const Extremes&) const = default;
};

/// `bits` is the value as an int64, a uint64 or a double, according to `type`.
std::uint64_t ordinal_of(Type type, std::uint64_t bits);
std::uint64_t bits_of(Type type, std::uint64_t ordinal);

/// The extremes of no records.
std::vector<Extremes> no_extremes(const Layout& layout);

/// Makes `extremes` take in `other`, column by column.
void widen(std::span<Extremes> extremes, std::span<const Extremes> other);

std::vector<Bounds> to_bounds(const Layout& layout, std::span<const Extremes> extremes);

/// The widest vector, and so how far past the last record `find_extremes` may read.
inline constexpr std::size_t extremes_overread = 32;

enum class Instructions : std::uint8_t { portable, avx2, avx512 };
enum class KeyOrder : std::uint8_t { unknown, ascending };

/// The extremes of all bounded columns, found many at a time with the best instructions that the
/// processor has, up to `newest`.
std::vector<Extremes> find_extremes(const Layout& layout, std::span<const std::byte> records,
                                    Instructions newest = Instructions::avx512,
                                    KeyOrder order = KeyOrder::unknown);

}  // namespace hlog
