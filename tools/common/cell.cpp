#include "common/cell.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

namespace hlog::tool {

void append_exact(std::string& out, const Value& value) {
    char text[32];
    char* end = text;
    if (const auto* real = std::get_if<double>(&value)) {
        end = std::to_chars(text, std::end(text), std::isnan(*real) ? NAN : *real).ptr;
        if (std::all_of(text, end, [](char c) { return c >= '0' ? c <= '9' : c == '-'; })) {
            end = std::copy_n(".0", 2, end);
        }
    } else if (const auto* number = std::get_if<std::int64_t>(&value)) {
        end = std::to_chars(text, std::end(text), *number).ptr;
    } else {
        end = std::to_chars(text, std::end(text), std::get<std::uint64_t>(value)).ptr;
    }
    out.append(text, end - text);
}

Value EnumNames::look_up(const Field& field, const Value& value) {
    auto& names = names_[&field];
    if (names.empty()) {
        for (const Enumerator& enumerator : field.enumerators) {
            names.emplace(enumerator.value, enumerator.name);
        }
    }
    const auto found = names.find(is_signed(field.type)
                                      ? std::get<std::int64_t>(value)
                                      : static_cast<std::int64_t>(std::get<std::uint64_t>(value)));
    return found == names.end() ? value : Value(found->second);
}

}  // namespace hlog::tool
