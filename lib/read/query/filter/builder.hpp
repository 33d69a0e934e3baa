#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <hlog/schema.hpp>

#include "read/query/filter/lexer.hpp"
#include "read/query/filter/program.hpp"

namespace hlog::read::filter {

/// Part of an expression. It stays out of the registers for as long as it can, so that constants
/// fold and a column is tested where it lies.
struct Operand {
    struct TextLiteral {
        std::string text;
    };
    /// Not a field: an enumerator, a named constant or a mistake, as its neighbour will tell.
    struct Word {
        std::string text;
    };

    std::size_t position = 0;
    std::variant<Number, Column, TextLiteral, Word, Register> value;
    std::optional<Column> picked_from{};  ///< As by `first`: it has that column's enumerators.
};

/// Checks the types of operands and turns operations into steps. Each call uses up its operands.
/// Throws `Mistake`.
class Builder {
public:
    explicit Builder(const Names& names);

    /// The operand for a number, a text or a name.
    Operand leaf(const Token& token);

    Operand calculate(Arithmetic operation, Operand a);
    Operand calculate(Arithmetic operation, Operand a, Operand b);
    Operand compare(Outcomes relation, Operand a, Operand b);
    Operand negation(const Operand& a);
    Operand connect(Step::Action connective, const Operand& a, const Operand& b);

    /// `batch()` or `rank()`.
    Operand origin(Step::Action which, std::size_t position);

    /// These two go around the making of a reduction's argument.
    void open_reduction(std::string_view name, std::size_t position);
    Operand reduce(Fold fold, Operand argument);

    Program finish(Operand answer, ValueKind kind);

private:
    /// The code of the expression itself, or of the argument of a reduction.
    struct Scope {
        Code code{};
        std::size_t registers = 0;
        std::vector<std::size_t> free_registers{};
    };

    [[nodiscard]] std::optional<std::size_t> table_named(std::string_view name) const;
    void read_table(std::size_t table, const std::string& name, std::size_t position);
    Column find_column(const std::string& name, std::size_t position);
    Code close_scope();
    [[nodiscard]] ColumnPlace place_of(const Column& column) const;
    void resolve_enumerator(Operand& name, const Operand& other);
    void resolve(Operand& operand);
    void require_number(Operand& operand);
    Operand compare_text(Outcomes relation, const Operand& a, const Operand& b);
    Register truth(const Operand& operand);
    Register load(const Operand& operand, ValueKind kind);
    Register emit(Step step, ValueKind kind, std::initializer_list<Register> used = {});

    Names names_;
    std::set<std::string_view> field_names_;
    std::map<std::string, std::pair<std::size_t, Column>> columns_;  ///< Each with its table.
    std::map<std::size_t, std::size_t> bounds_by_offset_;
    std::map<const Field*, std::map<std::string_view, std::int64_t>> enumerators_;
    std::vector<Scope> scopes_;  ///< The innermost is last.
    Program program_;
};

}  // namespace hlog::read::filter
