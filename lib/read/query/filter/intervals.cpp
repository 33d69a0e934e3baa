/// Decides from a block's bounds whether a filter can hold in it. The operations up to `root` are
/// monotonic in each operand even after rounding, so their extremes lie at the corners of their
/// operands. The C library promises that of no other.

#include <algorithm>
#include <limits>

#include "read/query/filter/program.hpp"

namespace hlog::read::filter {
namespace {

/// The values that a register may hold. A truth is 0 or 1. Empty if `low` > `high`.
struct Interval {
    Number low;
    Number high;
    bool has_nan = false;  ///< Or `no_integer`.
};

constexpr Number zero = Integer{0};

bool is_nan(const Number& value) {
    return compare(value, value) == unordered;
}

bool below(const Number& a, const Number& b) {
    return compare(a, b) == less;
}

bool has_numbers(const Interval& values) {
    return (compare(values.low, values.high) & (less | equal)) != 0;
}

bool has_zero(const Interval& values) {
    return !below(zero, values.low) && !below(values.high, zero);
}

Interval anything(ValueKind kind) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return kind == ValueKind::real ? Interval{-infinity, infinity, true}
                                   : Interval{-integer_max, integer_max, true};
}

Interval just(const Number& value) {
    return {value, value, is_nan(value)};
}

Interval truth(bool may_fail, bool may_hold) {
    return {Integer{may_fail ? 0 : 1}, Integer{may_hold ? 1 : 0}};
}

bool may_hold(const Interval& values) {
    return values.high != zero;
}

bool may_fail(const Interval& values) {
    return values.low == zero;
}

Interval converted(const Interval& values, ValueKind kind) {
    return kind == ValueKind::real
               ? Interval{to_real(values.low), to_real(values.high), values.has_nan}
               : values;
}

Number number_of(const Value& value) {
    if (const auto* real = std::get_if<double>(&value)) {
        return *real;
    }
    const auto* with_sign = std::get_if<std::int64_t>(&value);
    return with_sign != nullptr ? Integer{*with_sign} : Integer{std::get<std::uint64_t>(value)};
}

Interval column(const ColumnPlace& place, std::span<const Bounds> bounds) {
    if (place.bounds && *place.bounds < bounds.size()) {
        const Bounds& known = bounds[*place.bounds];
        return {number_of(known.min), number_of(known.max), is_float(place.type)};
    }
    return anything(is_float(place.type) ? ValueKind::real : ValueKind::integer);
}

Interval calculated(Arithmetic operation, Interval a, Interval b, ValueKind kind) {
    if (operation > Arithmetic::root) {
        return anything(kind);
    }
    if (!has_numbers(a) || !has_numbers(b)) {
        return has_numbers(a) ? b : a;
    }
    if (operation == Arithmetic::remainder || (operation == Arithmetic::divide && has_zero(b))) {
        return anything(kind);
    }
    if (operation == Arithmetic::root && below(a.low, zero)) {
        a.low = 0.0;
    }
    Interval result = just(calculate(operation, a.low, b.low));
    for (const Number& x : {a.low, a.high}) {
        for (const Number& y : {b.low, b.high}) {
            const Number corner = calculate(operation, x, y);
            if (is_nan(corner)) {
                return anything(kind);
            }
            result.low = std::min(result.low, corner, below);
            result.high = std::max(result.high, corner, below);
        }
    }
    if (operation == Arithmetic::absolute && has_zero(a)) {
        result.low = converted(just(zero), kind).low;
    }
    result.has_nan = kind == ValueKind::real || a.has_nan || b.has_nan;
    return result;
}

Interval compared(Outcomes relation, const Interval& a, const Interval& b) {
    Outcomes possible = a.has_nan || b.has_nan ? unordered : 0;
    if (has_numbers(a) && has_numbers(b)) {
        possible |= below(a.low, b.high) ? less : 0;
        possible |= below(b.low, a.high) ? greater : 0;
        possible |= !below(a.high, b.low) && !below(b.high, a.low) ? equal : 0;
    }
    return truth((possible & ~relation) != 0, (possible & relation) != 0);
}

/// A block holds whole histories, so what bounds a record's value bounds any one of its history.
Interval reduced(const Reduction& reduction, const Interval& values) {
    switch (reduction.fold) {
        case Fold::sum:
        case Fold::count:
            return anything(reduction.argument.answer().kind);
        case Fold::any:
            return truth(true, may_hold(values));
        case Fold::all:
            return truth(may_fail(values), true);
        default:
            return {values.low, values.high, true};
    }
}

Interval run(const Step& step, const Interval& a, const Interval& b, const Known& known,
             std::span<const Interval> reductions) {
    const std::span bounds = known.bounds;
    switch (step.action) {
        case Step::Action::constant:
            return just(step.number);
        case Step::Action::load:
            return converted(column(step.place, bounds), step.out.kind);
        case Step::Action::batch:
            return {Integer{known.batches.first}, Integer{known.batches.last}};
        case Step::Action::rank:
            return {Integer{known.ranks.first}, Integer{known.ranks.last}};
        case Step::Action::reduced:
            return reductions[step.reduction];
        case Step::Action::convert:
            return converted(a, step.out.kind);
        case Step::Action::calculate:
            return calculated(step.operation, a, b, step.out.kind);
        case Step::Action::compare:
            return compared(step.relation, a, b);
        case Step::Action::test:
            return compared(step.relation, column(step.place, bounds), just(step.number));
        case Step::Action::negation:
            return truth(may_hold(a), may_fail(a));
        case Step::Action::conjunction:
            return truth(may_fail(a) || may_fail(b), may_hold(a) && may_hold(b));
        case Step::Action::disjunction:
            return truth(may_fail(a) && may_fail(b), may_hold(a) || may_hold(b));
        case Step::Action::compare_text:
            break;
    }
    return truth(true, true);
}

}  // namespace

bool may_match(const Program& program, const Known& known) {
    std::vector<Interval> registers(program.registers);
    std::vector<Interval> reductions;
    const auto answer_of = [&](const Code& code) {
        for (const Step& step : code.steps) {
            registers[step.out.index] =
                run(step, registers[step.a.index], registers[step.b.index], known, reductions);
        }
        return registers[code.answer().index];
    };
    for (const Reduction& reduction : program.reductions) {
        reductions.push_back(reduced(reduction, answer_of(reduction.argument)));
    }
    return may_hold(answer_of(program.code));
}

}  // namespace hlog::read::filter
