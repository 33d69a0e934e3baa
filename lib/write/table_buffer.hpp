#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <hlog/appender.hpp>

#include "format/sections.hpp"
#include "model/buffer.hpp"

namespace hlog::write {

/// Collects the listed histories of one block in a log of several tables.
class TableBuffer {
public:
    /// Kept free after each table's records, for what `find_extremes` reads past them.
    static constexpr std::size_t slack_bytes = 64;

    struct Rows {
        Buffer storage{};
        std::size_t bytes = 0;
        std::vector<std::uint32_t> lengths{};  ///< One for each history.
    };

    /// What the histories are reckoned to take in a payload.
    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    [[nodiscard]] bool is_full() const { return ids.size() == format::most_listed_histories; }

    /// Gives for each table the place where its next records go. Only their counts are read.
    void make_room(std::span<const TableRows> counts, const Layout& layout, std::byte** places);

    /// Takes the records that were put there as history `id`.
    void accept(std::uint64_t id, std::span<const TableRows> counts, const Layout& layout);

    /// Keeps the memory.
    void clear();

    std::vector<std::uint64_t> ids;
    std::vector<Rows> tables;  ///< Empty until the first history.

private:
    std::size_t bytes_ = 0;
};

}  // namespace hlog::write
