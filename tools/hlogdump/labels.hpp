#pragma once

/// The words that the views have in common.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <hlog/info.hpp>
#include <hlog/schema.hpp>

#include "common/cell.hpp"

namespace hlog::dump {

/// "15,601 records from 2,000 finished histories".
std::string describe_counts(std::uint64_t records, std::optional<std::uint64_t> histories);

/// "E [eV]", terminal-safe.
std::string name_and_unit(const Column& column);

/// "2026-01-31T12:00:00Z".
std::string utc_time(std::uint64_t nanoseconds);

std::string_view to_string(RunInfo::End end);

/// The min and the max; nothing if there was no value.
std::pair<tool::Cell, tool::Cell> cells_of(const Bounds& bounds);

}  // namespace hlog::dump
