#include "read/query/filter/lexer.hpp"

#include <algorithm>
#include <charconv>
#include <system_error>

namespace hlog::read::filter {
namespace {

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// Bytes past ASCII count as letters, so that names in any script need no quotes.
bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           static_cast<unsigned char>(c) >= 0x80;
}

template <class T, class... Base>
bool parse_whole(std::string_view text, T& value, Base... base) {
    const char* const end = text.data() + text.size();
    const std::from_chars_result result = std::from_chars(text.data(), end, value, base...);
    return result.ec == std::errc{} && result.ptr == end;
}

}  // namespace

Token Lexer::next() {
    skip_blanks();
    const std::size_t start = at_;
    const char first = peek();
    if (at_ == text_.size()) {
        return {Token::Kind::end, start};
    }
    if (is_digit(first) || (first == '.' && is_digit(peek(1)))) {
        return {Token::Kind::number, start, {}, number()};
    }
    if (first == '"' || first == '\'') {
        return {Token::Kind::text, start, quoted()};
    }
    if (is_letter(first) || first == '`') {
        return name();
    }
    return {Token::Kind::symbol, start, symbol()};
}

char Lexer::peek(std::size_t ahead) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
}

void Lexer::skip_blanks() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
}

Number Lexer::number() {
    const std::size_t start = at_;
    const bool hex = peek() == '0' && (peek(1) == 'x' || peek(1) == 'X');
    while (is_digit(peek()) || is_letter(peek()) || peek() == '.') {
        const bool exponent = !hex && (peek() == 'e' || peek() == 'E');
        at_ += exponent && (peek(1) == '+' || peek(1) == '-') ? 2 : 1;
    }
    const std::string_view spelling = text_.substr(start, at_ - start);
    if (std::uint64_t whole = 0; parse_whole(spelling.substr(hex ? 2 : 0), whole, hex ? 16 : 10)) {
        return Integer{whole};
    }
    if (double real = 0; parse_whole(spelling, real)) {
        return real;
    }
    if (float real = 0;
        spelling.back() == 'f' && parse_whole(spelling.substr(0, spelling.size() - 1), real)) {
        return double{real};
    }
    throw Mistake{start, "this is not a number, or it is out of range"};
}

std::string Lexer::quoted() {
    const std::size_t start = at_;
    const char quote = text_[at_++];
    std::string value;
    while (at_ < text_.size()) {
        const char c = text_[at_++];
        if (c == quote) {
            return value;
        }
        value += c == '\\' ? escaped() : c;
    }
    throw Mistake{start, std::string("the closing ") + quote + " is missing"};
}

char Lexer::escaped() {
    constexpr std::string_view written = "\\\"'`nrt";
    constexpr std::string_view meant = "\\\"'`\n\r\t";
    if (const std::size_t found = written.find(peek()); found != std::string_view::npos) {
        ++at_;
        return meant[found];
    }
    if (std::uint8_t byte = 0; peek() == 'x' && at_ + 3 <= text_.size() &&
                               parse_whole(text_.substr(at_ + 1, 2), byte, 16)) {
        at_ += 3;
        return static_cast<char>(byte);
    }
    throw Mistake{at_ - 1, R"(unknown escape; use \\, \n, \r, \t, \xHH or an escaped quote)"};
}

std::string Lexer::name_part() {
    if (peek() == '`') {
        return quoted();
    }
    if (!is_letter(peek())) {
        throw Mistake{at_, "expected the name of a member after '.'"};
    }
    const std::size_t start = at_;
    while (is_letter(peek()) || is_digit(peek())) {
        ++at_;
    }
    return std::string(text_.substr(start, at_ - start));
}

std::string Lexer::index() {
    skip_blanks();
    const std::size_t start = at_;
    while (is_digit(peek())) {
        ++at_;
    }
    const std::string digits(text_.substr(start, at_ - start));
    skip_blanks();
    if (digits.empty() || peek() != ']') {
        throw Mistake{at_, "an index is a whole number from 0, as in u[2]"};
    }
    ++at_;
    return '[' + digits + ']';
}

Token Lexer::name() {
    Token token{peek() == '`' ? Token::Kind::column : Token::Kind::word, at_};
    token.value = name_part();
    while (peek() == '.' || peek() == '[') {
        token.kind = Token::Kind::column;
        token.value += text_[at_++] == '.' ? '.' + name_part() : index();
    }
    return token;
}

std::string Lexer::symbol() {
    if (peek() == '^' || text_.substr(at_).starts_with("**")) {
        throw Mistake{at_, "there is no operator for powers; write pow(x, 2)"};
    }
    for (const std::string_view known : {"&&", "||", "==", "!=", "<=", ">=", "<", ">", "!", "+",
                                         "-", "*", "/", "%", "(", ")", ","}) {
        if (text_.substr(at_).starts_with(known)) {
            at_ += known.size();
            return std::string(known);
        }
    }
    const std::string found(1, peek());
    if (found == "=" || found == "&" || found == "|") {
        throw Mistake{at_,
                      "unknown operator '" + found + "'; did you mean '" + found + found + "'?"};
    }
    throw Mistake{at_, "unexpected character; put an unusual field name in `backquotes`"};
}

}  // namespace hlog::read::filter
