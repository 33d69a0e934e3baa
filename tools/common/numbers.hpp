#pragma once

/// Numbers on a command line. Each call takes the whole of `text`, in decimal, or raises
/// `ErrorCode::invalid_argument` naming `flag`.

#include <cstdint>
#include <string_view>

#include <hlog/query.hpp>

namespace hlog::tool {

/// 0 to 2^64-1. "1e6" and "2.5e6" are read exactly.
std::uint64_t parse_count(std::string_view flag, std::string_view text);

/// "7", "7..9", "7.." or "..9".
Range parse_range(std::string_view flag, std::string_view text);

/// A finite number.
double parse_real(std::string_view flag, std::string_view text);

}  // namespace hlog::tool
