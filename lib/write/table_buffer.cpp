#include "write/table_buffer.hpp"

namespace hlog::write {

void TableBuffer::make_room(std::span<const TableRows> counts, const Layout& layout,
                            std::byte** places) {
    tables.resize(counts.size());
    for (std::size_t table = 0; table < counts.size(); ++table) {
        Rows& rows = tables[table];
        const std::size_t needed =
            rows.bytes + counts[table].count * layout.table(table).record_bytes + slack_bytes;
        if (needed > rows.storage.size()) [[unlikely]] {
            rows.storage.reserve(format::pad(needed + rows.bytes), rows.bytes);
        }
        places[table] = rows.storage.data() + rows.bytes;
    }
}

void TableBuffer::accept(std::uint64_t id, std::span<const TableRows> counts,
                         const Layout& layout) {
    // An ID and each length are reckoned at what they usually add to the payload.
    constexpr std::size_t bytes_each = 2;
    ids.push_back(id);
    bytes_ += bytes_each;
    for (std::size_t table = 0; table < counts.size(); ++table) {
        const std::size_t added = counts[table].count * layout.table(table).record_bytes;
        tables[table].lengths.push_back(static_cast<std::uint32_t>(counts[table].count));
        tables[table].bytes += added;
        bytes_ += added + bytes_each;
    }
}

void TableBuffer::clear() {
    ids.clear();
    for (Rows& rows : tables) {
        rows.bytes = 0;
        rows.lengths.clear();
    }
    bytes_ = 0;
}

}  // namespace hlog::write
