#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace hlog {

using Bytes = std::vector<std::byte>;

/// One value that describes a whole log: a number, text or opaque bytes.
using Attribute = std::variant<std::int64_t, std::uint64_t, double, std::string, Bytes>;

/// Names that begin with "hlog." are reserved. `merge` refuses inputs with equal "seed" values.
using Attributes = std::map<std::string, Attribute>;

}  // namespace hlog
