#pragma once

#include <cstdint>
#include <string>

#include <hlog/options.hpp>

#include "format/file_id.hpp"
#include "model/id_table.hpp"
#include "model/precision.hpp"
#include "write/extent_map.hpp"

namespace hlog::write {

/// What rank 0 decides at open and tells the others.
struct Plan {
    std::string name{};  ///< To open the file by: temporary, for a new log.
    format::FileId id{};
    std::uint64_t header_bytes = 0;
    std::uint64_t run = 0;    ///< 0 for a new log.
    std::uint64_t start = 0;  ///< Where the blocks may begin.
    std::uint64_t extent_bytes = 0;
    std::uint64_t block_bytes = 0;
    std::uint64_t first_batch = 0;
    std::uint64_t resumed_histories = 0;
    Compression compression = Compression::none;
    KeptBits kept_bits{};  ///< What to round to.
    Ramp ramp{};
    IdTable finished{};  ///< The ranks work this out together, so it is not sent.
};

}  // namespace hlog::write
