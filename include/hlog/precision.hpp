#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include <hlog/export.hpp>

namespace hlog {

/// The bits of mantissa that floats keep, from 1 to 52: `23`, or `{{"r", 23}, {"u", 15}}`.
///
/// Values round to nearest, so the relative error is at most 2^-(bits + 1). NaNs, infinities and
/// subnormals stay as they are, and no finite value becomes infinite.
struct Precision {
    Precision() = default;
    Precision(int all) : bits{{"", all}} {}
    Precision(std::initializer_list<std::pair<const std::string, int>> fields) : bits(fields) {}

    bool operator==(const Precision&) const = default;

    /// By field, as in `E`, `r` or `r.x`. The empty name stands for all floats, and a structure
    /// for the floats in it. The longest name that fits a field counts. In a log of several
    /// tables, `E` stands for that field in each, `hits.E` for one's, and `hits` for all its
    /// floats.
    std::map<std::string, int> bits{};
};

/// As in "23", "r=23,u=15" or "23,E=40". "full" if nothing is rounded.
HLOG_API std::string to_string(const Precision& precision);

/// The inverse of `to_string`. Empty text is "full" too.
HLOG_API Precision parse_precision(std::string_view text);

}  // namespace hlog
