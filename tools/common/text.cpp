#include "common/text.hpp"

#include <clocale>
#include <cwchar>

#include <fmt/format.h>
#include <boost/locale/utf.hpp>

namespace hlog::tool {

namespace {

std::size_t width_of(char32_t code) {
    if (code < 0x80) {
        return 1;
    }
    // The output is UTF-8 whatever the user's locale is.
    static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t previous = ::uselocale(utf8);
    const int width = ::wcwidth(static_cast<wchar_t>(code));
    ::uselocale(previous);
    return width < 0 ? 1 : width;
}

}  // namespace

bool Character::printable() const {
    const auto within = [this](char32_t first, char32_t last) {
        return first <= code && code <= last;
    };
    return valid && code >= 0x20 && !within(0x7f, 0x9f) && !within(0x2028, 0x202e) &&
           !within(0x2066, 0x2069) && !within(0xfffe, 0xffff);
}

Character first_character(std::string_view text) {
    namespace utf = boost::locale::utf;
    const char* next = text.data();
    const utf::code_point code = utf::utf_traits<char>::decode(next, next + text.size());
    if (!utf::is_valid_codepoint(code)) {
        return {.code = static_cast<unsigned char>(text[0]), .valid = false};
    }
    return {.code = code, .bytes = static_cast<std::size_t>(next - text.data())};
}

void append_hex_escapes(std::string& out, std::string_view bytes) {
    for (const char byte : bytes) {
        out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
}

std::string terminal_safe(std::string_view text) {
    std::string safe;
    while (!text.empty()) {
        const Character character = first_character(text);
        if (character.printable()) {
            safe += text.substr(0, character.bytes);
        } else if (character.code == '\n') {
            safe += "\\n";
        } else if (character.code == '\t') {
            safe += "\\t";
        } else {
            append_hex_escapes(safe, text.substr(0, character.bytes));
        }
        text.remove_prefix(character.bytes);
    }
    return safe;
}

std::size_t display_width(std::string_view text) {
    std::size_t width = 0;
    while (!text.empty()) {
        const Character character = first_character(text);
        width += width_of(character.code);
        text.remove_prefix(character.bytes);
    }
    return width;
}

std::string shortened(std::string text, std::size_t width) {
    if (display_width(text) <= width) {
        return text;
    }
    const std::string_view dots = "...";
    std::size_t bytes = 0;
    for (std::size_t used = dots.size(); bytes < text.size();) {
        const Character character = first_character(std::string_view(text).substr(bytes));
        used += width_of(character.code);
        if (used > width) {
            break;
        }
        bytes += character.bytes;
    }
    return text.replace(bytes, std::string::npos, dots);
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
    if (count == 1) {
        return fmt::format("1 {}", noun);
    }
    return plural.empty() ? fmt::format("{} {}s", with_commas(count), noun)
                          : fmt::format("{} {}", with_commas(count), plural);
}

std::string with_commas(std::uint64_t number) {
    return number < 1000 ? std::to_string(number)
                         : fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

}  // namespace hlog::tool
