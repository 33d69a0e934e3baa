#include "write/table_buffer.hpp"

#include <algorithm>
#include <utility>

namespace hlog::write {

void TableBuffer::Rows::reserve(std::size_t before, std::size_t after) {
    if (storage.data() != nullptr && before <= front && bytes + after <= capacity) {
        return;
    }
    const std::size_t new_front = before <= front ? front : format::pad(before + before / 8);
    const std::size_t new_capacity = std::max(capacity, format::pad(bytes + bytes / 2 + after));
    Buffer grown;
    grown.reserve(new_front + new_capacity + slack_bytes);
    std::copy_n(begin(), bytes, grown.data() + new_front);
    storage = std::move(grown);
    front = new_front;
    capacity = new_capacity;
}

void TableBuffer::reserve(std::span<const TableRows> counts, const Layout& layout) {
    tables.resize(layout.log_tables);
    for (std::size_t table = 0; table < tables.size(); ++table) {
        Rows& rows = tables[table];
        rows.record_bytes = layout.table(table).record_bytes;
        rows.reserve(0, counts.empty() ? 0 : counts[table].count * rows.record_bytes);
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
