#pragma once

#include <string>

#include <hlog/convert.hpp>
#include <hlog/options.hpp>
#include <hlog/query.hpp>

namespace replay {

/// Writes the histories of `table`, which has a key, to a log. Each rank reads its own part of the
/// rows. Collective; raises on all ranks or on none.
void replay(hlog::convert::Table& table, const std::string& path, const hlog::Options& options,
            hlog::Share rank);

}  // namespace replay
