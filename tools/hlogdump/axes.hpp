#pragma once

/// From the flags of --hist to its axes.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hlogdump/commands.hpp"

namespace hlog::dump {

/// "LOW..HIGH".
Binning::Limits parse_limits(std::string_view flag, std::string_view text);

/// `given` holds each --hist and each flag of its bins, with the value, in the order typed. Such a
/// flag belongs to the --hist before it, or else to the first.
std::vector<AxisRequest> parse_axes(const std::vector<std::pair<std::string, std::string>>& given);

/// Refuses flags of a plot that do not suit the number of axes or of logs.
void check_plot(const Request& request);

}  // namespace hlog::dump
