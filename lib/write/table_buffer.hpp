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
    /// One table's records, with room around them so that a frame can be built there.
    struct Rows {
        /// Kept free after the records, for padding and for what `find_extremes` reads past them.
        static constexpr std::size_t slack_bytes = format::page_bytes;

        [[nodiscard]] std::byte* begin() const { return storage.data() + front; }

        /// Makes sure of `before` bytes in front of the records, and of `after` behind them.
        void reserve(std::size_t before, std::size_t after);

        std::size_t record_bytes = 0;
        Buffer storage{};
        std::size_t front = 0;
        std::size_t bytes = 0;
        std::size_t capacity = 0;              ///< From `begin()`, less the slack.
        std::vector<std::uint32_t> lengths{};  ///< One for each history.
    };

    /// What the histories are reckoned to take in a payload.
    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    [[nodiscard]] bool is_full() const { return ids.size() == format::most_listed_histories; }

    /// Makes sure that each table can take its count of records.
    void reserve(std::span<const TableRows> counts, const Layout& layout);

    /// Gives for each table the place where its next records go. False if they would need more
    /// memory, or take more than `room` bytes in all.
    bool find_places(std::span<const TableRows> counts, std::size_t room,
                     std::byte** places) const {
        bool fit = tables.size() == counts.size();
        std::size_t bytes = 0;
        for (std::size_t table = 0; fit && table < counts.size(); ++table) {
            const Rows& rows = tables[table];
            const std::size_t added = counts[table].count * rows.record_bytes;
            fit = counts[table].count <= room && rows.bytes + added <= rows.capacity;
            places[table] = rows.begin() + rows.bytes;
            bytes += added;
        }
        return fit && bytes <= room;
    }

    /// Takes the records that were put there as history `id`.
    void accept(std::uint64_t id, std::span<const TableRows> counts) {
        // An ID and each length are reckoned at what they usually add to the payload.
        std::size_t bytes = 2 * (1 + counts.size());
        ids.push_back(id);
        Rows* rows = tables.data();
        for (const TableRows& given : counts) {
            const std::size_t added = given.count * rows->record_bytes;
            rows->bytes += added;
            bytes += added;
            (rows++)->lengths.push_back(static_cast<std::uint32_t>(given.count));
        }
        bytes_ += bytes;
    }

    /// Keeps the memory.
    void clear();

    std::vector<std::uint64_t> ids;
    std::vector<Rows> tables;  ///< Empty until `reserve`.

private:
    std::size_t bytes_ = 0;
};

}  // namespace hlog::write
