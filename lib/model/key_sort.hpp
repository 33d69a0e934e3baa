#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace hlog {

/// Finds the order of rows by a 64-bit key. Keeps its memory from call to call.
class KeySorter {
public:
    static constexpr std::size_t bytes_per_row = 3 * sizeof(std::uint32_t);

    struct Table {
        std::span<const std::byte> rows;
        std::size_t row_bytes;
        std::size_t key_offset;
        std::uint64_t min;  ///< All keys lie from here
        std::uint64_t max;  ///< to here.
    };

    /// Tells by their numbers which of two rows with one key comes first.
    using TieBreak = std::function<bool(std::uint32_t, std::uint32_t)>;

    /// Row numbers in key order, valid until the next call. Without `before`, the sort is stable.
    std::span<const std::uint32_t> order(const Table& table, const TieBreak& before = {});

private:
    std::vector<std::uint32_t> prefixes_;
    std::vector<std::uint32_t> scratch_;
    std::vector<std::uint32_t> rows_;
};

}  // namespace hlog
