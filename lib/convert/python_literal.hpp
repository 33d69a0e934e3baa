#pragma once

/// The Python literals in which a .npy header is written.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <boost/locale/utf.hpp>

namespace hlog::convert {

struct Literal {
    /// `word` is anything unquoted: a number, `True`, `None`.
    enum class Kind : std::uint8_t { word, string, tuple, list, dict };

    Kind kind = Kind::word;
    std::string text{};            ///< Of a word, or of a string, in UTF-8.
    std::vector<Literal> items{};  ///< A dict has its keys and values in turn.
};

/// Parses all of `source`, which is in Latin-1 unless `utf8`. Raises `ErrorCode::not_a_log`, or
/// `ErrorCode::limit` for more depth or more values than any dtype that a log can hold.
Literal parse_literal(std::string_view source, bool utf8);

/// A literal for `text`, in ASCII. Bytes that are not UTF-8 are taken for Latin-1.
std::string python_string(std::string_view text);

using Utf8 = boost::locale::utf::utf_traits<char>;
inline constexpr char32_t max_code_point = 0x10ffff;

}  // namespace hlog::convert
