#pragma once

/// The attributes of a log that is made from others. docs/hlogtool.md lists them.

#include <cstddef>
#include <span>
#include <string>

#include <hlog/attributes.hpp>
#include <hlog/query.hpp>
#include <hlog/reader.hpp>

namespace hlog::analysis {

/// Identifies the one simulation that all of a log's data goes back to, if there is one.
inline constexpr const char* origin_attribute = "hlog.origin";

/// The attributes that all inputs have alike, other than their own provenance.
Attributes common_attributes(std::span<const Reader> inputs);

/// Names each input, with its counts, its state and its attributes that are not in `common`.
/// Call it after reading them, so that it reflects the damage that was met.
Attributes provenance(const std::string& made_by, std::span<const Reader> inputs,
                      const Attributes& common);

/// The name of a fact about one input: "hlog.source.0.path".
std::string source_attribute(std::size_t input, const std::string& fact);

/// What a query selects, in words: "batch 2..3, where E > 1".
std::string describe(const Query& query);

/// Raises `ErrorCode::mismatch` if two inputs, or the logs that they were merged from, have one
/// seed. With `ids_tell_apart`, parts of one log pass.
void refuse_repeated_seeds(std::span<const Reader> inputs, bool ids_tell_apart);

}  // namespace hlog::analysis
