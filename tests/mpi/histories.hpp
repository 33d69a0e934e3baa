#pragma once

/// Histories whose content follows from their ID, so that any reader can check them.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <hlog/reader.hpp>

namespace hlog::test {

struct Step {
    std::uint64_t history = 0;
    std::uint64_t index = 0;
    std::array<std::uint64_t, 6> noise{};

    bool operator==(const Step&) const = default;
};

inline auto hlog_describe(Tag<Step> /*tag*/) {
    return record(key("history", &Step::history), field("index", &Step::index),
                  field("noise", &Step::noise));
}

using Ids = std::vector<std::uint64_t>;

/// The smallest extent.
inline constexpr std::size_t small_extent = 16 << 10;

/// Every history whose ID is this, modulo 101, is more than three small extents long.
inline constexpr std::uint64_t long_history = 100;

/// Apart from the long ones, histories have 0 to 4 records.
std::vector<Step> history(std::uint64_t id);

/// `first`, `first + stride` and so on, below `end`.
Ids ids_below(std::uint64_t end, std::uint64_t first = 0, std::uint64_t stride = 1);

/// The finished histories that `query` selects, empty ones included, in ascending order. Throws
/// unless each is whole and right, and the reader's counts match.
Ids checked_ids(const Reader& reader, Query query = {});

}  // namespace hlog::test
