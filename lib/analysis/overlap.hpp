#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include <hlog/reader.hpp>

#include "analysis/lineage.hpp"

namespace hlog::analysis {

/// Two inputs of a merge, by their positions, the lower first.
using InputPair = std::pair<std::size_t, std::size_t>;

/// Finds two inputs that go back to one original and are not known to hold different histories of
/// it. `lineages` has the lineage of each input.
std::optional<InputPair> find_overlap(std::span<const Reader> inputs,
                                      std::span<const Lineage> lineages);

}  // namespace hlog::analysis
