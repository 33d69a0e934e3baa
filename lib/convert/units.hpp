#pragma once

#include <optional>
#include <string_view>

namespace hlog::convert {

/// What turns a value in one unit into one in another. Absent unless they are the same, or both are
/// known units of energy, of length or of time.
std::optional<double> unit_factor(std::string_view from, std::string_view to);

}  // namespace hlog::convert
