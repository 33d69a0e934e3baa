#pragma once

/// MCPL may be built without zlib, and never checks a stream's checksum, so gzip is done here.

#include <filesystem>
#include <string_view>

namespace hlog::convert {

inline constexpr std::string_view gzip_magic = "\x1f\x8b";

/// Refuses a stream that is cut off or fails its checksum, and at once one that does not unpack
/// to something that begins with `magic`.
void gunzip(const std::filesystem::path& from, const std::filesystem::path& to,
            std::string_view magic);

void gzip(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace hlog::convert
