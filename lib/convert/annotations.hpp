#pragma once

/// What another format has no place for travels as attributes whose names begin with "hlog.":
/// the key, the units and the number of finished histories.

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include <hlog/convert.hpp>

namespace hlog::convert {

/// A uint64, or the text "unknown".
inline constexpr const char* histories_annotation = "hlog.histories";

Attributes annotations(const Schema& schema, std::optional<std::uint64_t> histories);

/// Takes those that apply out of the description's attributes, and applies them.
void adopt_annotations(Description& description);

/// Applies `ImportOptions::units`, and notes each that replaces another.
void set_units(Description& description, std::map<std::string, std::string> units);

}  // namespace hlog::convert
