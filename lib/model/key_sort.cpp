#include "model/key_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "model/element.hpp"

namespace hlog {
namespace {

// Rows are sorted by the leading two digits of their key's distance from the least key.
constexpr int digit_bits = 11;
constexpr std::uint32_t digit_mask = (1 << digit_bits) - 1;
using DigitCounts = std::array<std::uint32_t, 1 << digit_bits>;

}  // namespace

std::span<const std::uint32_t> KeySorter::order(const Table& table, const TieBreak& before) {
    const std::size_t count = table.rows.size() / table.row_bytes;
    const std::uint64_t min = table.min;
    const auto key = [keys = table.rows.data() + table.key_offset, stride = table.row_bytes](
                         std::size_t row) { return load<std::uint64_t>(keys + row * stride); };
    const int dropped = std::max(0, 64 - std::countl_zero(table.max - min) - 2 * digit_bits);
    prefixes_.resize(count);
    scratch_.resize(count);
    rows_.resize(count);
    DigitCounts low{};
    DigitCounts high{};
    for (std::size_t row = 0; row < count; ++row) {
        const auto prefix = prefixes_[row] =
            static_cast<std::uint32_t>((key(row) - min) >> dropped);
        ++low[prefix & digit_mask];
        ++high[prefix >> digit_bits];
    }
    std::exclusive_scan(low.begin(), low.end(), low.begin(), std::uint32_t{0});
    std::exclusive_scan(high.begin(), high.end(), high.begin(), std::uint32_t{0});
    // Only row numbers move, so that the scattered stores touch few cache lines.
    for (std::uint32_t row = 0; row < count; ++row) {
        scratch_[low[prefixes_[row] & digit_mask]++] = row;
    }
    for (const std::uint32_t row : scratch_) {
        rows_[high[prefixes_[row] >> digit_bits]++] = row;
    }

    // Rows that agree in those bits are few, unless the keys cluster.
    const auto tied = [this](std::uint32_t a, std::uint32_t b) {
        return prefixes_[a] == prefixes_[b];
    };
    for (auto begin = rows_.begin(); (dropped != 0 || before) && begin != rows_.end();) {
        begin = std::adjacent_find(begin, rows_.end(), tied);
        const auto end = std::find_if_not(begin, rows_.end(),
                                          [&](std::uint32_t row) { return tied(row, *begin); });
        std::sort(begin, end, [&](std::uint32_t a, std::uint32_t b) {
            return key(a) != key(b) ? key(a) < key(b) : before ? before(a, b) : a < b;
        });
        begin = end;
    }
    return rows_;
}

}  // namespace hlog
