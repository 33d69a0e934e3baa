#include "read/query/filter/builder.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include <hlog/limits.hpp>

#include "model/message.hpp"

namespace hlog::read::filter {
namespace {

using Action = Step::Action;

template <class T>
const T* as(const Operand& operand) {
    return std::get_if<T>(&operand.value);
}

bool is_text(const Operand& operand) {
    const auto* column = as<Column>(operand);
    return column != nullptr ? column->field->type == Type::text
                             : as<Operand::TextLiteral>(operand) != nullptr;
}

/// The kind in which a number takes part in arithmetic. A truth counts as 0 or 1.
ValueKind numeric_kind(const Operand& operand) {
    bool real = false;
    if (const auto* number = as<Number>(operand)) {
        real = std::holds_alternative<double>(*number);
    } else if (const auto* column = as<Column>(operand)) {
        real = is_float(column->field->type);
    } else {
        real = std::get<Register>(operand.value).kind == ValueKind::real;
    }
    return real ? ValueKind::real : ValueKind::integer;
}

/// `number` in the 64-bit type to which a column of `type` widens, if that holds it exactly.
std::optional<Number> exactly_as(Type type, const Number& number) {
    const double real = to_real(number);
    Number converted = real;
    if (!is_float(type)) {
        if (!(std::abs(real) <= 0x1p64)) {
            return std::nullopt;
        }
        const auto* given = std::get_if<Integer>(&number);
        const Integer integer = given != nullptr ? *given : static_cast<Integer>(real);
        converted = is_signed(type) ? Integer{static_cast<std::int64_t>(integer)}
                                    : Integer{static_cast<std::uint64_t>(integer)};
    }
    return compare(converted, number) == equal ? std::optional(converted) : std::nullopt;
}

std::string list_enumerators(const Field& field) {
    constexpr std::size_t most = 12;
    std::string list;
    for (std::size_t i = 0; i < std::min(most, field.enumerators.size()); ++i) {
        list += (i == 0 ? "" : ", ") + field.enumerators[i].name;
    }
    return field.enumerators.size() > most ? list + ", ..." : list;
}

std::optional<Number> named_constant(std::string_view name) {
    if (name == "true" || name == "false") {
        return Integer{name == "true" ? 1 : 0};
    }
    if (name == "inf") {
        return std::numeric_limits<double>::infinity();
    }
    return std::nullopt;
}

}  // namespace

Builder::Builder(const Names& names) : names_(names) {
    scopes_.push_back({{.table = names.table}});
    const Schema& schema = (*names.tables)[names.table].schema;
    for (const Field& field : schema.fields()) {
        field_names_.insert(field.name);
    }
    for (const Column& column : schema.bounded_columns()) {
        bounds_by_offset_.emplace(column.offset, bounds_by_offset_.size());
    }
}

Operand Builder::leaf(const Token& token) {
    if (token.kind == Token::Kind::number) {
        return {token.position, token.number};
    }
    if (token.kind == Token::Kind::text) {
        return {token.position, Operand::TextLiteral{token.value}};
    }
    if (token.kind == Token::Kind::word && !field_names_.contains(token.value)) {
        return {token.position, Operand::Word{token.value}};
    }
    return {token.position, find_column(token.value, token.position)};
}

Operand Builder::calculate(Arithmetic operation, Operand a) {
    require_number(a);
    if (const auto* number = as<Number>(a)) {
        return {a.position, filter::calculate(operation, *number, *number)};
    }
    const Register in = load(a, is_real(operation) ? ValueKind::real : numeric_kind(a));
    const Step step{.action = Action::calculate, .a = in, .b = in, .operation = operation};
    return {a.position, emit(step, in.kind, {in})};
}

Operand Builder::calculate(Arithmetic operation, Operand a, Operand b) {
    require_number(a);
    require_number(b);
    if (as<Number>(a) != nullptr && as<Number>(b) != nullptr) {
        return {a.position, filter::calculate(operation, *as<Number>(a), *as<Number>(b))};
    }
    const ValueKind kind =
        is_real(operation) ? ValueKind::real : std::max(numeric_kind(a), numeric_kind(b));
    const Step step{.action = Action::calculate,
                    .a = load(a, kind),
                    .b = load(b, kind),
                    .operation = operation};
    return {a.position, emit(step, kind, {step.a, step.b})};
}

Operand Builder::compare(Outcomes relation, Operand a, Operand b) {
    resolve_enumerator(a, b);
    resolve_enumerator(b, a);
    resolve(a);
    if (as<Operand::Word>(b) != nullptr && is_text(a)) {
        throw Mistake{b.position, "no field has this name; if it is text, put it in quotes"};
    }
    resolve(b);
    if (is_text(a) || is_text(b)) {
        return compare_text(relation, a, b);
    }
    const std::size_t position = a.position;
    if (as<Number>(a) != nullptr) {
        std::swap(a, b);
        relation = mirrored(relation);
    }
    if (const auto* column = as<Column>(a); column != nullptr && as<Number>(b) != nullptr) {
        if (const auto number = exactly_as(column->field->type, *as<Number>(b))) {
            return {position, emit({.action = Action::test,
                                    .relation = relation,
                                    .number = *number,
                                    .place = place_of(*column)},
                                   ValueKind::truth)};
        }
    }
    const Step step{.action = Action::compare,
                    .a = load(a, numeric_kind(a)),
                    .b = load(b, numeric_kind(b)),
                    .relation = relation};
    return {position, emit(step, ValueKind::truth, {step.a, step.b})};
}

Operand Builder::negation(const Operand& a) {
    const Register in = truth(a);
    return {a.position, emit({.action = Action::negation, .a = in}, ValueKind::truth, {in})};
}

Operand Builder::connect(Action connective, const Operand& a, const Operand& b) {
    const Step step{.action = connective, .a = truth(a), .b = truth(b)};
    return {a.position, emit(step, ValueKind::truth, {step.a, step.b})};
}

Operand Builder::origin(Action which, std::size_t position) {
    program_.reads_rank |= which == Action::rank;
    return {position, emit({.action = which}, ValueKind::integer)};
}

void Builder::open_reduction(std::string_view name, std::size_t position) {
    if (!names_.grouping_known) {
        throw Mistake{position, message(name,
                                        "() is a function of a whole history, and this log "
                                        "does not know which records belong to one")};
    }
    if (program_.reductions.size() + scopes_.size() > limits::history_functions) {
        throw Mistake{position,
                      message("it has more functions of a history than the limit of ",
                              limits::history_functions),
                      ErrorCode::limit};
    }
    scopes_.push_back({{.table = names_.table}});
}

Operand Builder::reduce(Fold fold, Operand argument) {
    const bool of_truths = fold == Fold::count || fold == Fold::any || fold == Fold::all;
    if (const auto* word = as<Operand::Word>(argument); word != nullptr && of_truths) {
        if (const auto table = table_named(word->text)) {  // It holds for each of its records.
            read_table(*table, word->text, argument.position);
            argument.value = Number(Integer{1});
        }
    }
    Operand result{argument.position, {}};
    if (of_truths) {
        const Register held = truth(argument);
        load({0, held}, fold == Fold::count ? ValueKind::integer : ValueKind::truth);
    } else {
        require_number(argument);
        load(argument, numeric_kind(argument));
        if (const auto* column = as<Column>(argument); column != nullptr && fold != Fold::sum) {
            result.picked_from = *column;
        }
    }
    program_.reductions.push_back({fold, close_scope()});
    result.value = emit({.action = Action::reduced, .reduction = program_.reductions.size() - 1},
                        program_.reductions.back().argument.answer().kind);
    return result;
}

Program Builder::finish(Operand answer, ValueKind kind) {
    require_number(answer);
    program_.whole = numeric_kind(answer) == ValueKind::integer;
    kind == ValueKind::truth ? truth(answer) : load(answer, kind);
    program_.code = close_scope();
    return std::move(program_);
}

Code Builder::close_scope() {
    Scope scope = std::move(scopes_.back());
    scopes_.pop_back();
    program_.registers = std::max(program_.registers, scope.registers);
    scope.code.record_bytes = (*names_.tables)[scope.code.table].schema.record_bytes();
    return std::move(scope.code);
}

/// A field of the same name comes first.
std::optional<std::size_t> Builder::table_named(std::string_view name) const {
    const TableSchemas& tables = *names_.tables;
    const auto found = std::ranges::find(tables, name, &TableSchema::name);
    if (found == tables.end() || field_names_.contains(name)) {
        return std::nullopt;
    }
    return found - tables.begin();
}

void Builder::read_table(std::size_t table, const std::string& name, std::size_t position) {
    Code& code = scopes_.back().code;
    if (table != code.table && scopes_.size() == 1) {
        throw Mistake{position, message("a history may have any number of records in that table; "
                                        "say which to take, as in first(",
                                        name, ") or sum(", name, ")")};
    }
    if (table != code.table && code.reads_records) {
        throw Mistake{position, message("one function cannot go over the records of both '",
                                        (*names_.tables)[code.table].name, "' and '",
                                        (*names_.tables)[table].name,
                                        "'; put one of them in a function of its own")};
    }
    code.table = table;
    code.reads_records = true;
}

Column Builder::find_column(const std::string& name, std::size_t position) {
    auto known = columns_.find(name);
    if (known == columns_.end()) {
        const std::size_t dot = name.find('.');
        const std::optional<std::size_t> named =
            dot == std::string::npos || field_names_.contains(name)
                ? std::nullopt
                : table_named(std::string_view(name).substr(0, dot));
        const std::size_t table = named.value_or(names_.table);
        const std::string prefix = named ? name.substr(0, dot + 1) : "";
        std::vector<Column> found;
        try {
            found = (*names_.tables)[table].schema.columns(name.substr(prefix.size()));
        } catch (const Error& error) {
            const std::string field = name.substr(0, name.find_first_of(".["));
            for (const TableSchema& other : *names_.tables) {
                if (!field_names_.contains(field) &&
                    std::ranges::count(other.schema.fields(), field, &Field::name) != 0) {
                    throw Mistake{position, message("table '", (*names_.tables)[table].name,
                                                    "' has no field '", field,
                                                    "'; it is in table '", other.name, "'")};
                }
            }
            throw Mistake{position, error.what()};
        }
        if (found.size() != 1) {
            throw Mistake{position,
                          message("'", name, "' holds ", found.size(),
                                  " values; name one, such as '", prefix, found.front().name, "'")};
        }
        known = columns_.try_emplace(name, table, found.front()).first;
    }
    read_table(known->second.first, name, position);
    return known->second.second;
}

ColumnPlace Builder::place_of(const Column& column) const {
    ColumnPlace place{column.field->type, column.offset, column.field->size};
    if (const auto found = bounds_by_offset_.find(column.offset);
        found != bounds_by_offset_.end() && scopes_.back().code.table == names_.table) {
        place.bounds = found->second;
    }
    return place;
}

void Builder::resolve_enumerator(Operand& name, const Operand& other) {
    const auto* column = other.picked_from ? &*other.picked_from : as<Column>(other);
    const auto* word = as<Operand::Word>(name);
    const auto* literal = as<Operand::TextLiteral>(name);
    if (column == nullptr || column->field->enumerators.empty() ||
        (word == nullptr && literal == nullptr)) {
        return;
    }
    const Field& field = *column->field;
    auto& values = enumerators_[&field];
    if (values.empty()) {
        for (const Enumerator& enumerator : field.enumerators) {
            values.emplace(enumerator.name, enumerator.value);
        }
    }
    const auto found = values.find(word != nullptr ? word->text : literal->text);
    if (found != values.end()) {
        name.value =
            Number(field.type == Type::uint64 ? Integer{static_cast<std::uint64_t>(found->second)}
                                              : Integer{found->second});
    } else if (word == nullptr || !named_constant(word->text)) {
        throw Mistake{name.position, "'" + column->name + "' has no value of this name; it has " +
                                         list_enumerators(field)};
    }
}

void Builder::resolve(Operand& operand) {
    if (const auto* word = as<Operand::Word>(operand)) {
        if (const auto constant = named_constant(word->text)) {
            operand.value = *constant;
        } else {
            operand.value = find_column(word->text, operand.position);
        }
    }
}

void Builder::require_number(Operand& operand) {
    resolve(operand);
    if (is_text(operand)) {
        throw Mistake{operand.position, "text can only be compared, as in name == \"fuel\""};
    }
}

Operand Builder::compare_text(Outcomes relation, const Operand& a, const Operand& b) {
    Step step{.action = Action::compare_text, .relation = relation};
    for (const Operand* operand : {&a, &b}) {
        if (!is_text(*operand)) {
            throw Mistake{b.position, "text cannot be compared with a number"};
        }
        const auto* column = as<Column>(*operand);
        step.texts.push_back(column != nullptr
                                 ? Text{.place = place_of(*column)}
                                 : Text{.literal = as<Operand::TextLiteral>(*operand)->text});
    }
    return {a.position, emit(std::move(step), ValueKind::truth)};
}

Register Builder::truth(const Operand& operand) {
    if (const auto* held = as<Register>(operand);
        held != nullptr && held->kind == ValueKind::truth) {
        return *held;
    }
    Operand number = operand;
    require_number(number);
    const Operand zero{operand.position, Number(Integer{0})};
    return std::get<Register>(compare(unequal, std::move(number), zero).value);
}

Register Builder::load(const Operand& operand, ValueKind kind) {
    if (const auto* number = as<Number>(operand)) {
        const Number value = kind == ValueKind::real ? Number(to_real(*number)) : *number;
        return emit({.action = Action::constant, .number = value}, kind);
    }
    if (const auto* column = as<Column>(operand)) {
        return emit({.action = Action::load, .place = place_of(*column)}, kind);
    }
    const Register held = std::get<Register>(operand.value);
    return held.kind == kind ? held : emit({.action = Action::convert, .a = held}, kind, {held});
}

// Registers are reused, so their number follows the expression's depth and not its length.
Register Builder::emit(Step step, ValueKind kind, std::initializer_list<Register> used) {
    Scope& scope = scopes_.back();
    if (scope.free_registers.empty()) {
        scope.free_registers.push_back(scope.registers++);
    }
    step.out = {kind, scope.free_registers.back()};
    scope.free_registers.pop_back();
    for (const Register& done : used) {
        scope.free_registers.push_back(done.index);
    }
    return scope.code.steps.emplace_back(std::move(step)).out;
}

}  // namespace hlog::read::filter
