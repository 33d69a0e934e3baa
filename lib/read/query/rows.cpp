#include "read/query/rows.hpp"

#include <algorithm>
#include <numeric>

namespace hlog::read {

void Rows::set(std::size_t table, std::span<const std::byte> records,
               std::span<const std::uint32_t> lengths) {
    tables_.resize(std::max(tables_.size(), table + 1));
    tables_[table].records = records;
    tables_[table].lengths = lengths;
    tables_[table].owners.clear();
}

std::span<const std::uint32_t> Rows::owners(std::size_t table) {
    const std::span lengths = tables_[table].lengths;
    std::vector<std::uint32_t>& owners = tables_[table].owners;
    if (lengths.empty()) {
        return counting(histories);
    }
    if (owners.empty()) {
        // Marking the ends and adding them up has no branch that depends on a length.
        owners.resize(std::accumulate(lengths.begin(), lengths.end(), std::size_t{1}));
        std::size_t end = 0;
        for (const std::uint32_t length : lengths) {
            ++owners[end += length];
        }
        std::partial_sum(owners.begin(), owners.end(), owners.begin());
    }
    return std::span(owners).first(owners.size() - 1);
}

std::span<const std::uint32_t> Rows::counting(std::size_t count) {
    while (counting_.size() < count) {
        counting_.push_back(static_cast<std::uint32_t>(counting_.size()));
    }
    return std::span(counting_).first(count);
}

}  // namespace hlog::read
