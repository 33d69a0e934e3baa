#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <hlog/schema.hpp>

#include "model/element.hpp"

namespace hlog {

/// A packed schema, with what the inner loops need of it. That of a log's first table also stands
/// for the whole log, and holds those of the others.
struct Layout {
    explicit Layout(const Schema& any, bool may_compress = false);
    Layout(const TableSchemas& tables, bool may_compress);

    [[nodiscard]] const Layout& table(std::size_t place) const {
        return place == 0 ? *this : others[place - 1];
    }

    /// The ID in a record; 0 without a key.
    [[nodiscard]] std::uint64_t id(const std::byte* record) const {
        return keyed ? load<std::uint64_t>(record + key_offset) : 0;
    }

    Schema schema;
    std::size_t record_bytes;
    bool keyed;
    std::size_t key_offset;
    std::vector<Column> bounded;
    bool compressed;             ///< Whether a block may take less than its records do.
    std::size_t log_tables = 1;  ///< How many tables the log has.
    std::vector<Layout> others;
};

}  // namespace hlog
