#pragma once

#include <cstdint>
#include <functional>
#include <istream>

#include <hlog/writer.hpp>

namespace hlog::test {

using OpenWriter = std::function<RawWriter(const TableSchemas&, const Options&)>;

/// Makes this rank's calls of one run, which `script` holds as the JSON of model.py's `Run.script`.
void perform(std::istream& script, std::uint64_t rank, const OpenWriter& open);

}  // namespace hlog::test
