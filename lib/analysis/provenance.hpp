#pragma once

/// The attributes of a log that is made from others. docs/hlogtool.md lists them.

#include <cstddef>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/export.hpp>
#include <hlog/reader.hpp>

namespace hlog::analysis {

/// Identifies the one simulation that all of a log's data goes back to, if there is one.
inline constexpr const char* origin_attribute = "hlog.origin";
inline constexpr const char* made_by_attribute = "hlog.made_by";
inline constexpr const char* selection_attribute = "hlog.selection";
inline constexpr const char* renumbered_attribute = "hlog.renumbered";

/// Null unless the attribute is there and has this type.
template <class T>
const T* find_attribute(const Attributes& attributes, const std::string& name) {
    const auto found = attributes.find(name);
    return found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
}
template <class T>
const T* find_attribute(Attributes&&, const std::string&) = delete;  // The result would dangle.

/// A log's attributes, and the seeds that later runs replaced: "hlog.before_run.1.attribute.seed".
HLOG_API Attributes attributes_and_earlier_seeds(const Reader& log);

/// When its first run started; 0 if damage has left it no run.
std::uint64_t creation_time(const Reader& log);

/// The attributes that all inputs have alike, other than their provenance and stat:sum values.
Attributes common_attributes(std::span<const Reader> inputs);

/// The names of the attributes that describe the inputs' problem and are not in `common`. Seeds,
/// provenance and stat:sum values are meant to differ, so they are left out.
std::vector<std::string> differing_attributes(std::span<const Reader> inputs,
                                              const Attributes& common);

/// Names each input, with its counts, its state and its attributes that are not in `common`.
/// Call it after reading them, so that it reflects the damage that was met.
Attributes provenance(const std::string& made_by, std::span<const Reader> inputs,
                      const Attributes& common);

/// The name of a fact about one input: "hlog.source.0.path".
std::string source_attribute(std::size_t input, const std::string& fact);

/// Raises `ErrorCode::mismatch` if two inputs have one seed, in any of their runs or of the logs
/// that they were made from. With `parts_pass`, parts of one log pass.
void refuse_repeated_seeds(std::span<const Reader> inputs, bool parts_pass);

}  // namespace hlog::analysis
