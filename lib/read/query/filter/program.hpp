#pragma once

/// A compiled expression: flat lists of steps over registers, so that nothing that runs it
/// recurses.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hlog/info.hpp>
#include <hlog/query.hpp>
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
        batch,         ///< out = the batch
        rank,          ///< out = the rank
        reduced,       ///< out = what `reduction` gave for the record's history
        convert,       ///< out = a, in a later kind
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
    std::size_t reduction = 0;
};

/// Steps that run on the records of one table. The last gives the answer.
struct Code {
    std::vector<Step> steps{};
    std::size_t table = 0;
    std::size_t record_bytes = 0;
    bool reads_records = false;

    [[nodiscard]] Register answer() const { return steps.back().out; }
};

/// The functions of a whole history.
enum class Fold : std::uint8_t { sum, count, any, all, min, max, first, last };

struct Reduction {
    Fold fold = Fold::sum;
    Code argument{};  ///< May use the reductions that come before this one.
};

struct Program {
    std::vector<Reduction> reductions{};
    Code code{};
    std::size_t registers = 0;
    bool whole = false;  ///< Its value is an integer or a truth, before it becomes the answer.
    bool reads_rank = false;
};

/// What the names in an expression refer to.
struct Names {
    const TableSchemas* tables = nullptr;  ///< Packed.
    std::size_t table = 0;                 ///< Whose fields need no table's name before them.
    bool grouping_known = true;
};

/// `answer` is a truth or a real. A mistake raises an error that gives its position in `text`,
/// which it calls `role`.
Program compile(std::string_view text, const Names& names, ValueKind answer, std::string_view role);

/// What the index knows of some blocks.
struct Known {
    /// One for each of the table's `Schema::bounded_columns()`. Any float column may also hold
    /// NaNs, which its bounds leave out.
    std::span<const Bounds> bounds{};
    Range batches{0, UINT64_MAX};
    Range ranks{0, UINT64_MAX};
};

/// Runs `program` on intervals in place of values. False only if it holds for no record.
bool may_match(const Program& program, const Known& known);

}  // namespace hlog::read::filter
