#pragma once

// Checks the options of a writer, and fills in their defaults.

#include <cstdint>
#include <string>

#include <hlog/options.hpp>
#include <hlog/schema.hpp>

#include "model/layout.hpp"
#include "write/group.hpp"
#include "write/plan.hpp"

namespace hlog::write {

/// Raises if `block_bytes` or `extent_bytes` is out of its range.
void check_sizes(const Options& options);

/// Collective. Raises on all ranks if the options of one are wrong, or if its path, schema or
/// options differ from rank 0's.
void check_settings(Group& group, const std::string& path, const TableSchemas& tables,
                    const Options& options);

/// Sets the plan's sizes of extents and blocks.
void choose_sizes(Plan& plan, const Options& options, const Layout& layout, std::uint64_t ranks,
                  std::uint64_t stripe_bytes);

}  // namespace hlog::write
