#pragma once

/// MCPL's "stat:sum:KEY:VALUE" comments, which an imported log has among its attributes. Each
/// measures the size of the whole simulation, as a count of primaries does. By MCPL's convention
/// they add up in a merge, and -1 means unknown.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/export.hpp>
#include <hlog/query.hpp>
#include <hlog/reader.hpp>

namespace hlog::analysis {

/// The attributes that hold MCPL's comments are named by this and a number, from 0.
inline constexpr std::string_view mcpl_comment_prefix = "mcpl.comment.";

struct StatSum {
    std::string key;
    std::optional<double> value{};  ///< Absent if unknown.
};

/// Absent for any other comment.
HLOG_API std::optional<StatSum> parse_stat_sum(std::string_view comment);

/// Absent for any other attribute.
HLOG_API std::optional<StatSum> stat_sum_in(const std::string& name, const Attribute& value);

/// `value` is a number of 24 characters at most.
HLOG_API std::string stat_sum_comment(std::string_view key, const std::string& value = "-1");

// These two return attributes for an output, and add to `notes` each value that becomes unknown.
// Call them after reading the records, so that they know of damage.

/// The values for what `query` selects. They survive `where`, but no cut that drops histories.
HLOG_API Attributes selected_stat_sums(const Reader& log, const Query& query,
                                       std::vector<std::string>& notes);

/// The sums over `inputs`, under names that `taken` lacks.
Attributes added_stat_sums(std::span<const Reader> inputs, const Attributes& taken,
                           std::vector<std::string>& notes);

/// Adds the result of either to the attributes of a log that is made from others.
void record_stat_sums(const Attributes& sums, Attributes& provenance);

}  // namespace hlog::analysis
