#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <hlog/export.hpp>

namespace hlog {

using Bytes = std::vector<std::byte>;

/// One value that describes a whole log: a number, text or opaque bytes.
using Attribute = std::variant<std::int64_t, std::uint64_t, double, std::string, Bytes>;

/// Names that begin with "hlog." are reserved. `merge` refuses inputs with equal "seed" values.
using Attributes = std::map<std::string, Attribute>;

using NumberArray =
    std::variant<std::vector<std::int64_t>, std::vector<std::uint64_t>, std::vector<double>>;

/// An array of numbers as an attribute. It is held as tagged `Bytes`, so code that knows nothing of
/// arrays still carries it along.
HLOG_API Attribute array_attribute(const NumberArray& numbers);

/// The inverse. Absent for any other attribute.
HLOG_API std::optional<NumberArray> array_in(const Attribute& attribute);

}  // namespace hlog
