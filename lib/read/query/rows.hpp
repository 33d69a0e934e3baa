#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <hlog/scan.hpp>

namespace hlog::read {

/// Whole histories of one block, as an expression sees them.
class Rows {
public:
    std::uint64_t batch = 0;
    std::uint64_t rank = 0;
    std::size_t histories = 0;

    /// Gives one table its packed records, and the number that each history has of them. Without
    /// `lengths`, each has one.
    void set(std::size_t table, std::span<const std::byte> records,
             std::span<const std::uint32_t> lengths);

    /// Makes them the histories that have records in `chunk`.
    void set(std::size_t table, const Chunk& chunk) {
        batch = chunk.batch;
        histories = chunk.lengths.empty() ? chunk.records : chunk.lengths.size();
        set(table, chunk.data, chunk.lengths);
    }

    [[nodiscard]] std::span<const std::byte> records(std::size_t table) const {
        return tables_[table].records;
    }

    /// For each record of a table, the number of its history here.
    std::span<const std::uint32_t> owners(std::size_t table);

    /// 0, 1, 2 and so on. Valid until a call that asks for more.
    std::span<const std::uint32_t> counting(std::size_t count);

private:
    struct Table {
        std::span<const std::byte> records;
        std::span<const std::uint32_t> lengths;
        std::vector<std::uint32_t> owners;  ///< Empty until they are asked for.
    };

    std::vector<Table> tables_;
    std::vector<std::uint32_t> counting_;
};

}  // namespace hlog::read
