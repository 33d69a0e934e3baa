#include "read/query/filter/builder.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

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

Builder::Builder(const Schema& schema) : schema_(schema) {
    program_.record_bytes = schema.record_bytes();
    for (const Field& field : schema_.fields()) {
        field_names_.insert(field.name);
    }
    for (const Column& column : schema_.bounded_columns()) {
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
    const Register in = load(a, operation == Arithmetic::root ? ValueKind::real : numeric_kind(a));
    const Step step{.action = Action::calculate, .a = in, .b = in, .operation = operation};
    return {a.position, emit(step, in.kind, {in})};
}

Operand Builder::calculate(Arithmetic operation, Operand a, Operand b) {
    require_number(a);
    require_number(b);
    if (as<Number>(a) != nullptr && as<Number>(b) != nullptr) {
        return {a.position, filter::calculate(operation, *as<Number>(a), *as<Number>(b))};
    }
    const ValueKind kind = std::max(numeric_kind(a), numeric_kind(b));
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

Program Builder::finish(const Operand& answer) {
    truth(answer);
    return std::move(program_);
}

Column Builder::find_column(const std::string& name, std::size_t position) {
    if (const auto known = columns_.find(name); known != columns_.end()) {
        return known->second;
    }
    std::vector<Column> found;
    try {
        found = schema_.columns(name);
    } catch (const Error& error) {
        throw Mistake{position, error.what()};
    }
    if (found.size() != 1) {
        throw Mistake{position, "'" + name + "' holds " + std::to_string(found.size()) +
                                    " values; name one, such as '" + found.front().name + "'"};
    }
    return columns_.emplace(name, found.front()).first->second;
}

ColumnPlace Builder::place_of(const Column& column) const {
    ColumnPlace place{column.field->type, column.offset, column.field->size};
    if (const auto found = bounds_by_offset_.find(column.offset);
        found != bounds_by_offset_.end()) {
        place.bounds = found->second;
    }
    return place;
}

void Builder::resolve_enumerator(Operand& name, const Operand& other) {
    const auto* column = as<Column>(other);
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
    Register held = std::get<Register>(operand.value);
    while (held.kind != kind) {
        const ValueKind wider =
            held.kind == ValueKind::truth ? ValueKind::integer : ValueKind::real;
        held = emit({.action = Action::convert, .a = held}, wider, {held});
    }
    return held;
}

// Registers are reused, so their number follows the filter's depth and not its length.
Register Builder::emit(Step step, ValueKind kind, std::initializer_list<Register> used) {
    if (free_registers_.empty()) {
        free_registers_.push_back(program_.registers++);
    }
    step.out = {kind, free_registers_.back()};
    free_registers_.pop_back();
    for (const Register& done : used) {
        free_registers_.push_back(done.index);
    }
    return program_.steps.emplace_back(std::move(step)).out;
}

}  // namespace hlog::read::filter
