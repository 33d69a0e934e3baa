#pragma once

// Gives a complete file its name in one step, so that nobody sees a part of it.

#include <string>

namespace hlog::io {

/// Where `path` leads, so that a file replaces the target of a symbolic link and not the link.
std::string resolved(const std::string& path);

/// The directory that holds `resolved(path)`.
std::string directory_of(const std::string& path);

/// Renames `temporary` to `path`. If that exists, returns false or, with `replace`, takes its place
/// and its permissions. Raises `ErrorCode::busy` if a job is writing it.
bool publish(const std::string& temporary, const std::string& path, bool replace);

}  // namespace hlog::io
