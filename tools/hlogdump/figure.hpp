#pragma once

/// From tallies to a `Plot`.

#include <string>
#include <vector>

#include "hlogdump/binned.hpp"
#include "hlogdump/plot.hpp"

namespace hlog::dump {

std::vector<Estimate> estimates_of(const Binned& result);

/// ", where E > 1", or nothing.
std::string where_clause(const Request& request);

/// Of any number of tallies with one axis, or of one with two.
Plot plot_of(const std::vector<Binned>& results, const Request& request);

}  // namespace hlog::dump
