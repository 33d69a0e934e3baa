#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <hlog/error.hpp>

#include "read/query/filter/number.hpp"

namespace hlog::read::filter {

/// What is wrong with an expression, and at which byte. `compile` turns it into an `Error`.
struct Mistake {
    std::size_t position = 0;
    std::string message;
    ErrorCode code = ErrorCode::invalid_argument;
};

struct Token {
    enum class Kind : std::uint8_t {
        end,
        number,
        text,    ///< In single or double quotes.
        word,    ///< A plain identifier: a field, a function, an enumerator or a constant.
        column,  ///< A name with backquotes, members or indices.
        symbol,
    };

    Kind kind = Kind::end;
    std::size_t position = 0;
    std::string value{};  ///< Without quotes and escapes.
    Number number{};
};

/// Splits an expression into tokens. Throws `Mistake`.
class Lexer {
public:
    explicit Lexer(std::string_view text) : text_(text) {}

    Token next();

private:
    [[nodiscard]] char peek(std::size_t ahead = 0) const;
    void skip_blanks();
    Number number();
    std::string quoted();
    char escaped();
    std::string name_part();
    std::string index();
    Token name();
    std::string symbol();

    std::string_view text_;
    std::size_t at_ = 0;
};

}  // namespace hlog::read::filter
