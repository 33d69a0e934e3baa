#pragma once

/// Makes one log of several tables from a log for each, as an import must.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <hlog/export.hpp>
#include <hlog/reader.hpp>

namespace hlog::analysis {

struct JoinInput {
    std::vector<std::string> names;
    /// The rows of each table. The first also gives the attributes and each batch's N.
    std::vector<Reader> parts{};
    /// Without keys: a record for each history that has rows, of a uint32 for each table.
    std::optional<Reader> lengths{};
};

/// With keys, the rows of one batch and ID are one history. `options` gives the compression and the
/// precision. Returns the counts of the new log, which is not synced.
HLOG_API Counts join(const JoinInput& input, const std::filesystem::path& path, Options options,
                     std::size_t memory_bytes);

}  // namespace hlog::analysis
