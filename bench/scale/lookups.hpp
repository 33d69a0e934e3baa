#pragma once

#include <cstdint>
#include <string>

#include <hlog/options.hpp>

namespace hlog::bench {

/// What becomes of the run.
enum class Ending : std::uint8_t {
    closed,
    unclosed,
    recovered,  ///< Without ever being synced.
    resumed,    ///< After a sync.
};

/// Appenders take chunks of IDs in random order, and write a record for each ID.
struct LookupCase {
    std::uint64_t records = 2'000'000;
    std::uint64_t appenders = 256;
    std::uint64_t chunk = 40;
    std::uint64_t record_bytes = 16;  ///< A multiple of 8, and 16 at least.
    std::uint64_t block_bytes = 64 << 10;
    Compression compression = Compression::none;
    Ending ending = Ending::closed;
};

struct LookupFigures {
    std::uint64_t data_bytes = 0;     ///< Of the blocks' frames.
    std::uint64_t list_bytes = 0;     ///< By which the ID lists lengthen the index frames.
    std::uint64_t first_bytes = 0;    ///< Read to open the log and find one history.
    std::uint64_t average_bytes = 0;  ///< Read for each of 200 lookups, opening included.
};

/// Writes a log to `path`, looks histories up through one reader, and removes the log. Raises if a
/// history is wrong.
LookupFigures measure_lookups(const std::string& path, const LookupCase& lookups);

}  // namespace hlog::bench
