#pragma once

#include <cstdint>
#include <random>

namespace hlog::sim {

/// Seeded choices that, unlike the standard distributions, are the same with every compiler.
class Random {
public:
    explicit Random(std::uint64_t seed) : engine_(seed) {}

    std::uint64_t next() { return engine_(); }

    /// From 0 to `count` - 1.
    std::uint64_t below(std::uint64_t count) { return next() % count; }

    /// Both ends included.
    std::uint64_t between(std::uint64_t low, std::uint64_t high) {
        return low + below(high - low + 1);
    }

    bool one_in(std::uint64_t count) { return below(count) == 0; }

private:
    std::mt19937_64 engine_;
};

}  // namespace hlog::sim
