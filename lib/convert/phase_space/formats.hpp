#pragma once

/// Opening a phase space of each format.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <hlog/convert.hpp>

#include "convert/phase_space/source.hpp"

namespace hlog::convert::phase_space {

/// The files of one phase space.
struct Files {
    std::filesystem::path data;
    std::filesystem::path header{};  ///< Empty for EGSnrc, whose data begins with it.
};

/// Absent unless `path` is an EGSnrc file by its content, or one of a pair by its ending. Refuses
/// half a pair, and a file that cannot be read.
std::optional<Files> files_of(const std::filesystem::path& path);

/// The names of the IAEA pair that `path` is one of, if it is, whether or not they exist.
std::optional<Files> iaea_names(const std::filesystem::path& path);

/// `histories` is as for `table_of`.
std::unique_ptr<Table> open(const Files& files, std::optional<std::uint64_t> histories);

/// The same from streams that can seek. `header` is null for EGSnrc. Exported for the fuzzers.
HLOG_API std::unique_ptr<Table> open_streams(std::unique_ptr<std::istream> data,
                                             std::unique_ptr<std::istream> header,
                                             const Files& names,
                                             std::optional<std::uint64_t> histories);

std::unique_ptr<Source> egsnrc_source(Input data);

/// Also for TOPAS's limited format, which is IAEA's with less in the header.
std::unique_ptr<Source> iaea_source(Input data, const std::vector<std::string>& header);

std::unique_ptr<Source> topas_source(Input data, const std::vector<std::string>& header);

}  // namespace hlog::convert::phase_space
