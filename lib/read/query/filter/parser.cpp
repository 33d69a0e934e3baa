/// The grammar of an expression. Operators wait on a stack of their own, so no input deepens the
/// call stack.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <hlog/limits.hpp>

#include "model/message.hpp"
#include "read/query/filter/builder.hpp"
#include "read/query/filter/lexer.hpp"
#include "read/query/filter/program.hpp"

namespace hlog::read::filter {
namespace {

/// From the loosest binding to the tightest, as in C.
enum class Precedence : std::uint8_t {
    bracket,
    any,
    all,
    equality,
    ordering,
    sum,
    product,
    prefix
};

struct Operator {
    std::string_view spelling;
    Precedence level = Precedence::bracket;
    Arithmetic operation = Arithmetic::add;
    Outcomes relation = 0;
    std::size_t arguments = 1;  ///< Between the brackets of a function.
    std::optional<Fold> fold{};
};

constexpr std::array<Operator, 13> infixes{{
    {"||", Precedence::any},
    {"&&", Precedence::all},
    {"==", Precedence::equality, {}, equal},
    {"!=", Precedence::equality, {}, unequal},
    {"<", Precedence::ordering, {}, less},
    {"<=", Precedence::ordering, {}, less | equal},
    {">", Precedence::ordering, {}, greater},
    {">=", Precedence::ordering, {}, greater | equal},
    {"+", Precedence::sum, Arithmetic::add},
    {"-", Precedence::sum, Arithmetic::subtract},
    {"*", Precedence::product, Arithmetic::multiply},
    {"/", Precedence::product, Arithmetic::divide},
    {"%", Precedence::product, Arithmetic::remainder},
}};

constexpr std::array<Operator, 4> prefixes{{
    {"(", Precedence::bracket},
    {"!", Precedence::prefix},
    {"+", Precedence::prefix},
    {"-", Precedence::prefix, Arithmetic::negate},
}};

constexpr Operator of_two(std::string_view name, Arithmetic operation) {
    return {.spelling = name, .operation = operation, .arguments = 2};
}

constexpr Operator of_history(std::string_view name, Fold fold) {
    return {.spelling = name, .fold = fold};
}

constexpr std::array<Operator, 19> functions{{
    {"abs", Precedence::bracket, Arithmetic::absolute},
    {"sqrt", Precedence::bracket, Arithmetic::root},
    {"log", Precedence::bracket, Arithmetic::log},
    {"log10", Precedence::bracket, Arithmetic::log10},
    {"exp", Precedence::bracket, Arithmetic::exp},
    {"acos", Precedence::bracket, Arithmetic::acos},
    of_two("pow", Arithmetic::pow),
    of_two("hypot", Arithmetic::hypot),
    of_two("atan2", Arithmetic::atan2),
    {.spelling = "batch", .arguments = 0},
    {.spelling = "rank", .arguments = 0},
    of_history("sum", Fold::sum),
    of_history("count", Fold::count),
    of_history("any", Fold::any),
    of_history("all", Fold::all),
    of_history("min", Fold::min),
    of_history("max", Fold::max),
    of_history("first", Fold::first),
    of_history("last", Fold::last),
}};

std::string function_names() {
    std::string names;
    for (const Operator& function : functions) {
        names += message(names.empty() ? "" : ", ", function.spelling);
    }
    return names;
}

[[noreturn]] void miscounted(const Operator& function, std::size_t position) {
    constexpr std::array counts{"no argument", "one argument", "two arguments"};
    throw Mistake{position, message(function.spelling, " takes ", counts[function.arguments],
                                    function.fold ? ", and goes over a whole history" : "")};
}

const Operator* find(std::span<const Operator> table, std::string_view spelling) {
    const auto found = std::find_if(table.begin(), table.end(),
                                    [&](const Operator& op) { return op.spelling == spelling; });
    return found == table.end() ? nullptr : &*found;
}

class ExpressionParser {
public:
    ExpressionParser(std::string_view text, const Names& names) : lexer_(text), builder_(names) {}

    Program parse(ValueKind answer) {
        advance();
        do {
            read_operand();
            while (symbol() == ")") {
                close_bracket();
            }
        } while (read_infix());
        reduce_down_to(Precedence::any);
        if (!waiting_.empty()) {
            throw Mistake{waiting_.back().position, "this bracket is never closed"};
        }
        return builder_.finish(std::move(operands_.back()), answer);
    }

private:
    struct Waiting {
        const Operator* op;
        std::size_t position;
        std::size_t arguments = 1;  ///< That have begun.
    };

    Token advance() { return std::exchange(token_, lexer_.next()); }

    [[nodiscard]] std::string_view symbol() const {
        return token_.kind == Token::Kind::symbol ? token_.value : std::string_view();
    }

    void read_operand() {
        while (true) {
            if (const Operator* prefix = find(prefixes, symbol())) {
                open(prefix);
                continue;
            }
            if (token_.kind == Token::Kind::symbol || token_.kind == Token::Kind::end) {
                throw Mistake{token_.position, "expected a field, a number or text"};
            }
            const Token first = advance();
            if (first.kind != Token::Kind::word || symbol() != "(") {
                operands_.push_back(builder_.leaf(first));
                return;
            }
            const Operator* function = find(functions, first.value);
            if (function == nullptr) {
                throw Mistake{first.position, "unknown function; there are " + function_names()};
            }
            if (function->arguments == 0) {
                return read_origin(*function, first.position);
            }
            if (function->fold) {
                builder_.open_reduction(function->spelling, first.position);
            }
            open(function);
        }
    }

    void read_origin(const Operator& function, std::size_t position) {
        advance();
        if (symbol() != ")") {
            miscounted(function, token_.position);
        }
        advance();
        operands_.push_back(builder_.origin(
            function.spelling == "batch" ? Step::Action::batch : Step::Action::rank, position));
    }

    void open(const Operator* op) {
        if (++depth_ > limits::filter_nesting) {
            throw Mistake{
                token_.position,
                "it is nested deeper than the limit of " + std::to_string(limits::filter_nesting),
                ErrorCode::limit};
        }
        waiting_.push_back({op, advance().position});
    }

    void close_bracket() {
        reduce_down_to(Precedence::any);
        if (waiting_.empty()) {
            throw Mistake{token_.position, "this bracket closes nothing"};
        }
        if (waiting_.back().arguments < waiting_.back().op->arguments) {
            miscounted(*waiting_.back().op, token_.position);
        }
        reduce();
        advance();
    }

    void read_comma() {
        reduce_down_to(Precedence::any);
        if (waiting_.empty() || waiting_.back().op->spelling == "(") {
            throw Mistake{token_.position,
                          "a comma belongs between a function's arguments; a number has a point"};
        }
        if (++waiting_.back().arguments > waiting_.back().op->arguments) {
            miscounted(*waiting_.back().op, token_.position);
        }
        advance();
    }

    bool read_infix() {
        if (token_.kind == Token::Kind::end) {
            return false;
        }
        if (symbol() == ",") {
            read_comma();
            return true;
        }
        const Operator* op = find(infixes, symbol());
        if (op == nullptr) {
            throw Mistake{token_.position, "expected an operator, such as &&, || or =="};
        }
        while (!waiting_.empty() && waiting_.back().op->level >= op->level) {
            // C would accept it, and compare a 0 or 1 with the third operand.
            if (op->relation != 0 && waiting_.back().op->level == op->level) {
                throw Mistake{token_.position, "comparisons do not chain; write a < b && b < c"};
            }
            reduce();
        }
        waiting_.push_back({op, advance().position});
        return true;
    }

    void reduce_down_to(Precedence level) {
        while (!waiting_.empty() && waiting_.back().op->level >= level) {
            reduce();
        }
    }

    void reduce() {
        const Operator& op = *waiting_.back().op;
        waiting_.pop_back();
        Operand last = std::move(operands_.back());
        operands_.pop_back();
        const bool nests = op.level == Precedence::bracket || op.level == Precedence::prefix;
        depth_ -= nests ? 1 : 0;
        if (nests && op.arguments == 1) {
            operands_.push_back(apply(op, std::move(last)));
        } else {
            operands_.back() = apply(op, std::move(operands_.back()), std::move(last));
        }
    }

    Operand apply(const Operator& op, Operand a) {
        if (op.spelling == "(" || op.spelling == "+") {
            return a;
        }
        if (op.fold) {
            return builder_.reduce(*op.fold, std::move(a));
        }
        return op.spelling == "!" ? builder_.negation(a)
                                  : builder_.calculate(op.operation, std::move(a));
    }

    Operand apply(const Operator& op, Operand a, Operand b) {
        if (op.level == Precedence::any || op.level == Precedence::all) {
            return builder_.connect(
                op.level == Precedence::any ? Step::Action::disjunction : Step::Action::conjunction,
                a, b);
        }
        return op.relation != 0 ? builder_.compare(op.relation, std::move(a), std::move(b))
                                : builder_.calculate(op.operation, std::move(a), std::move(b));
    }

    Lexer lexer_;
    Builder builder_;
    Token token_;
    std::vector<Operand> operands_;
    std::vector<Waiting> waiting_;
    std::size_t depth_ = 0;
};

bool continues_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

/// Counts characters from 1, and quotes the text from there on.
std::string describe_position(std::string_view text, std::size_t offset) {
    const std::string_view before = text.substr(0, offset);
    const auto continuations = std::count_if(before.begin(), before.end(), continues_character);
    const std::string position = "position " + std::to_string(offset - continuations + 1);
    if (offset == text.size()) {
        return position + " (the end)";
    }
    std::size_t end = std::min(offset + 24, text.size());
    while (end > offset + 1 && end < text.size() && continues_character(text[end])) {
        --end;
    }
    return position + " (" + std::string(text.substr(offset, end - offset)) +
           (end < text.size() ? "...)" : ")");
}

}  // namespace

Program compile(std::string_view text, const Names& names, ValueKind answer,
                std::string_view role) {
    if (text.size() > limits::filter_bytes) {
        raise(ErrorCode::limit, role, " has ", text.size(), " bytes, and the limit is ",
              limits::filter_bytes);
    }
    try {
        return ExpressionParser(text, names).parse(answer);
    } catch (const Mistake& mistake) {
        raise(mistake.code, "in ", role, " at ", describe_position(text, mistake.position), ": ",
              mistake.message);
    }
}

}  // namespace hlog::read::filter
