#include "convert/python_literal.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <iterator>
#include <utility>

#include <hlog/error.hpp>
#include <hlog/limits.hpp>

#include "model/message.hpp"

namespace hlog::convert {

namespace {

// A structure is a list of tuples, and a field is a few values and its dimensions.
constexpr std::size_t max_depth = 3 * limits::nesting + 8;
constexpr std::size_t max_values = limits::fields * (limits::nesting + 16);

class Parser {
public:
    Parser(std::string_view source, bool utf8) : source_(source), utf8_(utf8) {}

    Literal whole() {
        Literal literal = value(0);
        skip_blanks();
        if (at_ < source_.size()) {
            fail("the end");
        }
        return literal;
    }

private:
    using Kind = Literal::Kind;

    Literal value(std::size_t depth) {
        if (depth > max_depth || ++values_ > max_values) {
            raise(ErrorCode::limit,
                  "its header is past the limits of 4096 fields and 32 levels of nesting");
        }
        if (take('(')) {
            return sequence(Kind::tuple, ')', depth);
        }
        if (take('[')) {
            return sequence(Kind::list, ']', depth);
        }
        if (take('{')) {
            return sequence(Kind::dict, '}', depth);
        }
        const std::size_t end = std::min(source_.find_first_of(word_ends, at_), source_.size());
        const std::string_view word = source_.substr(at_, end - at_);
        at_ = end;
        const bool is_prefix = word.empty() || word == "u" || word == "b";
        if (is_prefix && at_ < source_.size() && (source_[at_] == '\'' || source_[at_] == '"')) {
            return string(source_[at_++]);
        }
        if (word.empty()) {
            fail("a value");
        }
        return {.text = std::string(word)};
    }

    Literal sequence(Kind kind, char closer, std::size_t depth) {
        Literal literal{.kind = kind};
        while (!take(closer)) {
            literal.items.push_back(value(depth + 1));
            if (kind == Kind::dict) {
                expect(':');
                literal.items.push_back(value(depth + 1));
            }
            if (!take(',')) {
                expect(closer);
                break;
            }
        }
        return literal;
    }

    Literal string(char quote) {
        Literal literal{.kind = Kind::string};
        for (char next = string_byte(); next != quote; next = string_byte()) {
            if (utf8_ && next != '\\') {
                literal.text += next;
            } else {
                const char32_t code = next == '\\' ? escape() : static_cast<unsigned char>(next);
                Utf8::encode(code, std::back_inserter(literal.text));
            }
        }
        return literal;
    }

    /// The escapes that Python's `repr` writes.
    char32_t escape() {
        const char letter = string_byte();
        if (const std::size_t simple = std::string_view("\\'\"nrt").find(letter);
            simple != std::string_view::npos) {
            return static_cast<unsigned char>("\\'\"\n\r\t"[simple]);
        }
        const std::size_t hex = std::string_view("xuU").find(letter);
        if (hex == std::string_view::npos) {
            fail("a known escape");
        }
        const std::string_view digits = source_.substr(at_, std::size_t{2} << hex);
        std::uint32_t code = 0;
        const char* end = digits.data() + digits.size();
        if (std::from_chars(digits.data(), end, code, 16).ptr != end || code > max_code_point) {
            fail("a character's number");
        }
        at_ += digits.size();
        return code;
    }

    char string_byte() {
        if (at_ == source_.size()) {
            fail("a closing quote");
        }
        return source_[at_++];
    }

    void skip_blanks() {
        at_ = std::min(source_.find_first_not_of(" \t\r\n", at_), source_.size());
    }

    bool take(char wanted) {
        skip_blanks();
        const bool found = at_ < source_.size() && source_[at_] == wanted;
        at_ += found ? 1 : 0;
        return found;
    }

    void expect(char wanted) {
        if (!take(wanted)) {
            fail(std::string{'\'', wanted, '\''});
        }
    }

    [[noreturn]] void fail(const std::string& expected) const {
        raise(ErrorCode::not_a_log, "its .npy header is malformed: expected " + expected +
                                        " at character " + std::to_string(at_));
    }

    static constexpr std::string_view word_ends = " \t\r\n,:()[]{}'\"";

    std::string_view source_;
    bool utf8_;
    std::size_t at_ = 0;
    std::size_t values_ = 0;
};

}  // namespace

std::string python_string(std::string_view text) {
    std::string out = "'";
    while (!text.empty()) {
        const char* next = text.data();
        char32_t code = Utf8::decode(next, next + text.size());
        if (code > max_code_point) {
            code = static_cast<unsigned char>(text[0]);
            next = &text[0] + 1;
        }
        if (code >= ' ' && code <= '~' && code != '\'' && code != '\\') {
            out += text[0];
        } else {
            out += "\\U";
            for (int shift = 28; shift >= 0; shift -= 4) {
                out += "0123456789abcdef"[(code >> shift) & 0xf];
            }
        }
        text.remove_prefix(next - text.data());
    }
    return out + "'";
}

Literal parse_literal(std::string_view source, bool utf8) {
    return Parser(source, utf8).whole();
}

}  // namespace hlog::convert
