#pragma once

/// A query in words, as the attribute "hlog.selection" holds it.

#include <string>
#include <string_view>

#include <hlog/query.hpp>

namespace hlog::analysis {

/// What a query selects: "batch 2..3, where E > 1".
std::string describe(const Query& query);

/// The inverse of `describe`. Text that it does not understand selects everything.
Query parse_selection(std::string_view text);

}  // namespace hlog::analysis
