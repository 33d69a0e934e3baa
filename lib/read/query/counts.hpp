#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include <hlog/info.hpp>
#include <hlog/query.hpp>

#include "read/open/table_source.hpp"

namespace hlog::read {

/// As `Reader::count`.
Counts count_selected(const TableSource& source, const Query& query);

/// N for a selection, without reading the records that its filter would.
std::optional<std::uint64_t> finished_histories(const TableSource& source, Query query);

/// Maps each batch to its part of the N that `count_selected` gives, where that is known.
std::map<std::uint64_t, std::uint64_t> histories_by_batch(const TableSource& source,
                                                          const Query& query);

}  // namespace hlog::read
