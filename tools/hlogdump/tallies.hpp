#pragma once

/// What --stats and --hist share.

#include <optional>
#include <string>
#include <vector>

#include "hlogdump/commands.hpp"

namespace hlog::dump {

/// An error needs fewer digits than its value.
std::string error_text(std::optional<double> error);

/// Why there are no standard errors, and whether IDs repeat; a sentence each.
std::vector<std::string> caveats(const Reader& reader, const Sample& sample,
                                 ErrorsOver errors = ErrorsOver::histories);

/// `counted` is such as "5 records".
std::string left_out_for_weight(const std::string& counted);

/// On standard error, so that it is seen whatever the format.
void warn_of_repeats(const Reader& reader, const Sample& sample);

void print_notes(const std::vector<std::string>& notes, tool::Output& out);

}  // namespace hlog::dump
