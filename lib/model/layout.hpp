#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <hlog/schema.hpp>

#include "model/element.hpp"

namespace hlog {

/// A packed schema, with what the inner loops need of it.
struct Layout {
    explicit Layout(const Schema& any, bool may_compress = false);

    /// The ID in a record; 0 without a key.
    [[nodiscard]] std::uint64_t id(const std::byte* record) const {
        return keyed ? load<std::uint64_t>(record + key_offset) : 0;
    }

    Schema schema;
    std::size_t record_bytes;
    bool keyed;
    std::size_t key_offset;
    std::vector<Column> bounded;
    bool compressed;  ///< Whether a block may take less than its records do.
};

}  // namespace hlog
