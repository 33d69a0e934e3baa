#pragma once

/// Names, units, attributes and text fields may hold any bytes. These calls keep them text.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hlog::tool {

/// The first character of a text.
struct Character {
    char32_t code = 0;
    std::size_t bytes = 1;
    bool valid = true;  ///< If not, `code` is a byte that does not begin a UTF-8 character.

    /// False for what a terminal would obey, or that XML cannot hold: control characters, line
    /// separators, bidirectional overrides and invalid bytes.
    [[nodiscard]] bool printable() const;
};

/// `text` must not be empty.
Character first_character(std::string_view text);

/// Appends each byte as `\xNN`.
void append_hex_escapes(std::string& out, std::string_view bytes);

/// One line of valid UTF-8, with `\n`, `\t` or `\xNN` in place of what is not printable.
std::string terminal_safe(std::string_view text);

/// The columns that a result of `terminal_safe` takes up on a terminal.
std::size_t display_width(std::string_view text);

/// A result of `terminal_safe`, cut with "..." if it is wider than `width`.
std::string shortened(std::string text, std::size_t width);

/// "1 record" or "15,601 records". `plural` defaults to `noun` and an s.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

/// "15,601".
std::string with_commas(std::uint64_t number);

}  // namespace hlog::tool
