#pragma once

#include <cstdint>

#include <hlog/reader.hpp>

#include "model/task.hpp"

namespace hlog::read {

/// The total of a `Task` that loads once each block that `query` may need. 0 if nobody watches.
inline std::uint64_t records_to_read(const Reader& reader, const Query& query) {
    std::uint64_t records = 0;
    // The rows that a limit leaves out are not read, and nor need their entries be.
    if (Task::is_watched() && !query.limit) {
        reader.blocks([&records](const BlockInfo& block) { records += block.records; }, query);
    }
    return records;
}

}  // namespace hlog::read
