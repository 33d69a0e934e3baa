#include "write/key_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace hlog::write {
namespace {

// An item is the leading 22 bits of a key's distance from the least, then its row in 32 bits.
constexpr int digit_bits = 11;
constexpr int row_bits = 32;
using Counts = std::array<std::uint32_t, 1 << digit_bits>;

std::size_t digit(std::uint64_t item, int place) {
    return (item >> (row_bits + place * digit_bits)) & ((1 << digit_bits) - 1);
}

void distribute(const std::vector<std::uint64_t>& from, std::vector<std::uint64_t>& to,
                Counts& counts, int place) {
    std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), std::uint32_t{0});
    for (const std::uint64_t item : from) {
        to[counts[digit(item, place)]++] = item;
    }
}

}  // namespace

std::span<const std::uint32_t> KeySorter::order(std::span<const std::byte> records,
                                                const Layout& layout, std::uint64_t min,
                                                std::uint64_t max) {
    const std::size_t count = records.size() / layout.record_bytes;
    const auto key = [keys = records.data() + layout.key_offset, stride = layout.record_bytes](
                         std::size_t row) { return load<std::uint64_t>(keys + row * stride); };
    const int dropped = std::max(0, 64 - std::countl_zero(max - min) - 2 * digit_bits);
    items_.resize(count);
    scratch_.resize(count);
    rows_.resize(count);
    Counts low{};
    Counts high{};
    for (std::size_t row = 0; row < count; ++row) {
        const std::uint64_t item = items_[row] = (key(row) - min) >> dropped << row_bits | row;
        ++low[digit(item, 0)];
        ++high[digit(item, 1)];
    }
    distribute(items_, scratch_, low, 0);
    distribute(scratch_, items_, high, 1);
    std::copy(items_.begin(), items_.end(), rows_.begin());  // Keeps the low 32 bits.

    // Rows that agree in those bits are few, unless the keys cluster.
    for (std::size_t begin = 0, end = 1; dropped != 0 && begin < count; begin = end++) {
        while (end < count && items_[end] >> row_bits == items_[begin] >> row_bits) {
            ++end;
        }
        if (end - begin > 1) {
            std::sort(&rows_[begin], rows_.data() + end, [&](std::uint32_t a, std::uint32_t b) {
                return std::pair(key(a), a) < std::pair(key(b), b);
            });
        }
    }
    return rows_;
}

}  // namespace hlog::write
