#pragma once

/// The arithmetic of an expression on single values. Constants, records and bounds all go through
/// it.

#include <cmath>
#include <cstdint>
#include <variant>

namespace hlog::read::filter {

/// Holds every int64 and uint64, and their sums and differences, exactly.
__extension__ using Integer = __int128;
__extension__ using Magnitude = unsigned __int128;

inline constexpr Integer integer_max = static_cast<Integer>(~Magnitude{0} >> 1);

/// What overflow and division by zero give. It behaves as a NaN does.
inline constexpr Integer no_integer = -integer_max - 1;

using Number = std::variant<Integer, double>;

/// A unary one takes its operand twice. Those from `root` on always give a real.
enum class Arithmetic : std::uint8_t {
    add,
    subtract,
    multiply,
    divide,
    remainder,
    negate,
    absolute,
    root,
    log,
    log10,
    exp,
    acos,
    pow,
    hypot,
    atan2,
};

constexpr bool is_real(Arithmetic operation) {
    return operation >= Arithmetic::root;
}

/// A set of the ways in which two values can compare. A relation is the set that makes it true.
using Outcomes = unsigned;
inline constexpr Outcomes less = 1;
inline constexpr Outcomes equal = 2;
inline constexpr Outcomes greater = 4;
inline constexpr Outcomes unordered = 8;
inline constexpr Outcomes unequal = less | greater | unordered;

/// The same set with the two values swapped.
constexpr Outcomes mirrored(Outcomes set) {
    return (set & (equal | unordered)) | ((set & less) << 2) | ((set & greater) >> 2);
}

inline double to_real(Integer value) {
    if (value == static_cast<std::int64_t>(value)) [[likely]] {
        return static_cast<double>(static_cast<std::int64_t>(value));
    }
    return value == no_integer ? std::nan("") : static_cast<double>(value);
}

inline double to_real(const Number& value) {
    const auto* integer = std::get_if<Integer>(&value);
    return integer != nullptr ? to_real(*integer) : std::get<double>(value);
}

inline Outcomes compare(double a, double b) {
    return a < b ? less : a > b ? greater : a == b ? equal : unordered;
}

inline Outcomes compare(Integer a, Integer b) {
    if (a == no_integer || b == no_integer) {
        return unordered;
    }
    return a < b ? less : a > b ? greater : equal;
}

/// Exact. Rounding keeps order, so only a tie needs a second look, and then `b` is whole.
inline Outcomes compare(Integer a, double b) {
    const Outcomes rounded = compare(to_real(a), b);
    if (rounded != equal) {
        return rounded;
    }
    if (std::abs(b) >= 0x1p127) {
        return b > 0 ? less : greater;
    }
    return compare(a, static_cast<Integer>(b));
}

inline Outcomes compare(double a, Integer b) {
    return mirrored(compare(b, a));
}

inline Outcomes compare(const Number& a, const Number& b) {
    return std::visit([](auto x, auto y) { return compare(x, y); }, a, b);
}

[[gnu::always_inline]] inline double calculate(Arithmetic operation, double a, double b) {
    switch (operation) {
        case Arithmetic::add:
            return a + b;
        case Arithmetic::subtract:
            return a - b;
        case Arithmetic::multiply:
            return a * b;
        case Arithmetic::divide:
            return a / b;
        case Arithmetic::remainder:
            return std::fmod(a, b);
        case Arithmetic::negate:
            return -a;
        case Arithmetic::absolute:
            return std::abs(a);
        case Arithmetic::log:
            return std::log(a);
        case Arithmetic::log10:
            return std::log10(a);
        case Arithmetic::exp:
            return std::exp(a);
        case Arithmetic::acos:
            return std::acos(a);
        case Arithmetic::pow:
            return std::pow(a, b);
        case Arithmetic::hypot:
            return std::hypot(a, b);
        case Arithmetic::atan2:
            return std::atan2(a, b);
        case Arithmetic::root:
            break;
    }
    return std::sqrt(a);
}

[[gnu::always_inline]] inline Integer calculate(Arithmetic operation, Integer a, Integer b) {
    if (a == no_integer || b == no_integer) {
        return no_integer;
    }
    const auto magnitude = [](Integer value) { return Magnitude(value < 0 ? -value : value); };
    Integer result = 0;
    switch (operation) {
        case Arithmetic::add:
            return __builtin_add_overflow(a, b, &result) ? no_integer : result;
        case Arithmetic::subtract:
            return __builtin_sub_overflow(a, b, &result) ? no_integer : result;
        case Arithmetic::multiply: {
            // The signed builtin needs a routine that not every compiler's runtime has.
            Magnitude product = 0;
            if (__builtin_mul_overflow(magnitude(a), magnitude(b), &product) ||
                product > Magnitude(integer_max)) {
                return no_integer;
            }
            return (a < 0) != (b < 0) ? -Integer(product) : Integer(product);
        }
        case Arithmetic::divide:
            return b == 0 ? no_integer : a / b;
        case Arithmetic::remainder:
            return b == 0 ? no_integer : a % b;
        case Arithmetic::negate:
            return -a;
        case Arithmetic::absolute:
            return Integer(magnitude(a));
        default:
            return no_integer;
    }
}

/// As in C, two integers give an integer, and anything else a real.
inline Number calculate(Arithmetic operation, const Number& a, const Number& b) {
    if (std::holds_alternative<Integer>(a) && std::holds_alternative<Integer>(b) &&
        !is_real(operation)) {
        return calculate(operation, std::get<Integer>(a), std::get<Integer>(b));
    }
    return calculate(operation, to_real(a), to_real(b));
}

}  // namespace hlog::read::filter
