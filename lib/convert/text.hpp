#pragma once

/// Taking ASCII text apart, whatever the locale.

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

namespace hlog::convert {

inline constexpr std::string_view white_space = " \t\r\n\v\f";

inline std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
    return text.substr(0, text.find_last_not_of(white_space) + 1);
}

/// Makes `parts` the parts between any of `separators`, without the empty ones.
inline void split(std::string_view text, std::vector<std::string_view>& parts,
                  std::string_view separators = white_space) {
    std::array<bool, 256> separates{};
    for (const unsigned char separator : separators) {
        separates[separator] = true;
    }
    const auto is_separator = [&](unsigned char at) { return separates[at]; };
    parts.clear();
    for (std::string_view::iterator end = text.begin();;) {
        const std::string_view::iterator start = std::find_if_not(end, text.end(), is_separator);
        end = std::find_if(start, text.end(), is_separator);
        if (start == end) {
            return;
        }
        parts.emplace_back(start, end);
    }
}

inline std::vector<std::string_view> split(std::string_view text,
                                           std::string_view separators = white_space) {
    std::vector<std::string_view> parts;
    split(text, parts, separators);
    return parts;
}

inline std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return lower;
}

/// The fewest digits that read back as `number`.
template <class Number>
std::string shortest(Number number) {
    char text[32];
    return {text, std::to_chars(text, std::end(text), number).ptr};
}

}  // namespace hlog::convert
