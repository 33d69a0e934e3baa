#pragma once

// What a few of a chunk's values tell about the best encoding for all.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "codec/values.hpp"

namespace hlog::codec {

/// The top `bits` bits of a hash of `value`.
inline std::size_t hash_slot(std::uint64_t value, int bits) {
    return (value ^ value >> 32) * 0x9E3779B97F4A7C15 >> (64 - bits);
}

/// Short runs of values, spread evenly over all.
template <class T>
class Sample {
public:
    static constexpr std::size_t most = 256;

    explicit Sample(std::span<const T> all) : size_(std::min(most, all.size())) {
        constexpr std::size_t run = 16;
        const std::size_t step = std::max(run, all.size() / (most / run));
        for (std::size_t i = 0; i < size_; ++i) {
            const std::size_t at = i / run * step + i % run;
            values_[i] = all[at];
            differences_[i] = zigzag_difference<T>(all[at], at == 0 ? ~all[0] : all[at - 1]);
        }
    }

    [[nodiscard]] std::span<const T> values() const { return {values_.data(), size_}; }
    [[nodiscard]] std::span<const T> differences() const { return {differences_.data(), size_}; }

    /// The part that equals the value before.
    [[nodiscard]] double repeats() const {
        return static_cast<double>(
                   std::count(differences_.begin(), differences_.begin() + size_, T{0})) /
               static_cast<double>(size_);
    }

private:
    std::size_t size_;
    std::array<T, most> values_;
    std::array<T, most> differences_;
};

/// The collision entropy, in bits, of `count` things among which `pairs` pairs are equal. It is a
/// little below Shannon's, and unlike that can be told from a small sample.
inline float entropy(std::size_t pairs, std::size_t count) {
    const std::size_t all = count * (count - 1) / 2;
    return std::log2(static_cast<float>(all + 1) / static_cast<float>(pairs + 1));
}

/// What a byte of each plane would take, in bits.
template <class T>
struct PlaneCosts {
    explicit PlaneCosts(std::span<const T> sample) {
        std::array<std::array<std::uint8_t, 256>, sizeof(T)> seen{};
        std::array<std::size_t, sizeof(T)> pairs{};
        for (const T value : sample) {
#pragma GCC unroll 8
            for (std::size_t plane = 0; plane < sizeof(T); ++plane) {
                pairs[plane] +=
                    seen[plane][boost::endian::little_to_native(value) >> 8 * plane & 255]++;
            }
        }
        for (std::size_t plane = 0; plane < sizeof(T); ++plane) {
            const float found = entropy(pairs[plane], sample.size());
            bits[plane] = found > 7.4F ? noise : found;
            total += bits[plane];
        }
    }

    static constexpr float noise = 8;
    std::array<float, sizeof(T)> bits{};
    float total = 0;
};

/// The values that occur more than once in a sample.
template <class T>
struct CommonValues {
    explicit CommonValues(std::span<const T> sample) {
        constexpr int slot_bits = 10;
        std::array<std::uint16_t, 1 << slot_bits> first_at{};  // From 1.
        std::array<std::uint16_t, Sample<T>::most> times{};
        for (std::size_t i = 0; i < sample.size(); ++i) {
            std::size_t slot = hash_slot(sample[i], slot_bits);
            while (first_at[slot] != 0 && sample[first_at[slot] - 1] != sample[i]) {
                slot = (slot + 1) % first_at.size();
            }
            first_at[slot] = first_at[slot] != 0 ? first_at[slot] : i + 1;
            ++times[first_at[slot] - 1];
        }
        std::size_t covered = 0;
        for (std::size_t i = 0; i < sample.size(); ++i) {
            if (times[i] > 1) {
                values[size++] = {times[i], sample[i]};
                covered += times[i];
                index_bits -=
                    share(times[i], sample.size()) * std::log2(share(times[i], sample.size()));
            }
        }
        std::sort(values.begin(), values.begin() + size, std::greater());
        coverage = share(covered, sample.size());
        index_bits -= coverage < 1 ? (1 - coverage) * std::log2(1 - coverage) : 0;
    }

    static float share(std::size_t part, std::size_t whole) {
        return static_cast<float>(part) / static_cast<float>(whole);
    }

    /// How often, and which: the most frequent first.
    std::array<std::pair<std::uint16_t, T>, Sample<T>::most / 2> values;
    std::size_t size = 0;
    float coverage = 0;    ///< The part of the sample that they make up.
    float index_bits = 0;  ///< What it takes to say which one a value is, or that it is none.
};

}  // namespace hlog::codec
