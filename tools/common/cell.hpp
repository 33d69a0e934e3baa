#pragma once

/// One value of a record as text.

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include <hlog/schema.hpp>

namespace hlog::tool {

/// Appends a number, which `value` must be. A float reads back exactly as a double, and never
/// looks like an integer: "1.0", "1e+22", "nan", "-inf".
void append_exact(std::string& out, const Value& value);

/// Finds the names of enum values. The fields must outlive it.
class EnumNames {
public:
    /// `value` itself, or its name as text if `field` gives it one.
    Value operator()(const Field& field, const Value& value) {
        return field.enumerators.empty() ? value : look_up(field, value);
    }

private:
    Value look_up(const Field& field, const Value& value);

    std::unordered_map<const Field*, std::unordered_map<std::int64_t, std::string_view>> names_;
};

/// "true" or "false", for a value of a boolean column.
inline std::string_view truth(const Value& value) {
    return value == Value(std::uint64_t{0}) ? "false" : "true";
}

}  // namespace hlog::tool
