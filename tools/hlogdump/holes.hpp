#pragma once

#include <cstdint>
#include <optional>

#include <hlog/reader.hpp>

namespace hlog::dump {

struct Holes {
    std::uint64_t file_bytes = 0;
    std::uint64_t used_bytes = 0;  ///< At most.
};

/// Absent unless over half of the file, and enough to matter, holds nothing of the log. It reads
/// neither blocks nor index, and also knows holes that a copy has filled with zeros.
std::optional<Holes> mostly_holes(const Reader& reader, const Counts& counts);

}  // namespace hlog::dump
