#pragma once

/// A compiled filter: a flat list of steps over registers, so that nothing that runs it recurses.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hlog/info.hpp>
#include <hlog/schema.hpp>

#include "read/query/filter/number.hpp"

namespace hlog::read::filter {

enum class ValueKind : std::uint8_t { truth, integer, real };

/// Holds one value for each record that is being evaluated.
struct Register {
    ValueKind kind = ValueKind::truth;
    std::size_t index = 0;
};

/// Where a column lies in a packed record.
struct ColumnPlace {
    Type type = Type::float64;
    std::size_t offset = 0;
    std::size_t bytes = 0;
    std::optional<std::size_t> bounds{};  ///< Its position among the bounded columns.
};

/// A text column or, without a place, a literal.
struct Text {
    std::optional<ColumnPlace> place{};
    std::string literal{};
};

struct Step {
    enum class Action : std::uint8_t {
        constant,      ///< out = number
        load,          ///< out = the column at `place`
        convert,       ///< out = a, from truth to integer or from integer to real
        calculate,     ///< out = a `operation` b, all of one kind
        compare,       ///< out = a `relation` b, of which neither is a truth
        test,          ///< out = column `relation` number, which the column's 64-bit type holds
        compare_text,  ///< out = texts[0] `relation` texts[1]
        negation,      ///< out = !a
        conjunction,   ///< out = a && b
        disjunction,   ///< out = a || b
    };

    Action action = Action::constant;
    Register out{};
    Register a{};
    Register b{};
    Arithmetic operation = Arithmetic::add;
    Outcomes relation = 0;
    Number number{};
    ColumnPlace place{};
    std::vector<Text> texts{};
};

struct Program {
    std::vector<Step> steps;  ///< The last one gives the answer, a truth.
    std::size_t registers = 0;
    std::size_t record_bytes = 0;
};

/// Raises an error that gives the position of the first mistake in `text`.
Program compile(std::string_view text, const Schema& schema);

/// Runs `program` on intervals in place of values. See `Expression::may_match`.
bool may_match(const Program& program, std::span<const Bounds> bounds);

}  // namespace hlog::read::filter
