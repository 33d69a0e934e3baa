#include "read/query/filter/evaluator.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <string_view>
#include <type_traits>

#include "model/element.hpp"

namespace hlog::read::filter {
namespace {

/// One column of consecutive records.
template <class T>
struct Strided {
    const std::byte* first;
    std::size_t stride;

    T operator[](std::size_t i) const { return load<T>(first + i * stride); }
};

template <class Use>
void with_column(const ColumnPlace& place, const std::byte* records, std::size_t stride, Use use) {
    with_number_type(place.type, [&]<class T>(T /*type*/) {
        use(Strided<T>{records + place.offset, stride});
    });
}

template <class Use>
void with_relation(Outcomes relation, Use use) {
    switch (relation) {
        case less:
            return use(std::less<>());
        case less | equal:
            return use(std::less_equal<>());
        case greater:
            return use(std::greater<>());
        case greater | equal:
            return use(std::greater_equal<>());
        case equal:
            return use(std::equal_to<>());
        default:
            return use(std::not_equal_to<>());
    }
}

/// `out[i] = value(i)`. The arguments are copies, so that no store to `out` can change them.
template <class T, class Compute>
void fill(T* out, std::size_t count, Compute value) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
        out[i] =
            static_cast<T>(value(i));  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
    }
}

template <class T>
void test_column(const Step& step, Strided<T> column, std::uint8_t* out, std::size_t count) {
    using Whole = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    using Wide = std::conditional_t<std::is_floating_point_v<T>, double, Whole>;
    using Held = std::conditional_t<std::is_floating_point_v<T>, double, Integer>;
    const auto number = static_cast<Wide>(std::get<Held>(step.number));
    with_relation(step.relation, [=](auto holds) {
        fill(out, count, [=](std::size_t i) { return holds(Wide{column[i]}, number); });
    });
}

template <Arithmetic... Operations, class T>
void calculate_any_of(Arithmetic operation, const T* a, const T* b, T* out, std::size_t count) {
    ((operation == Operations
          ? fill(out, count, [=](std::size_t i) { return calculate(Operations, a[i], b[i]); })
          : void()),
     ...);
}

/// Chooses the operation outside the loop.
template <class T>
void calculate_all(Arithmetic operation, const T* a, const T* b, T* out, std::size_t count) {
    using enum Arithmetic;
    calculate_any_of<add, subtract, multiply, divide, remainder, negate, absolute, root>(
        operation, a, b, out, count);
}

std::string_view text_in(const Text& text, const std::byte* record) {
    if (!text.place) {
        return text.literal;
    }
    const std::string_view padded(reinterpret_cast<const char*>(record + text.place->offset),
                                  text.place->bytes);
    return padded.substr(0, padded.find_last_not_of('\0') + 1);
}

}  // namespace

std::size_t Evaluator::evaluate(std::span<const std::byte> records,
                                std::vector<std::uint8_t>& keep) {
    keep.resize(records.size() / program_.record_bytes);
    const std::uint8_t* const answers = lanes_[program_.steps.back().out.index].truths.data();
    std::size_t kept = 0;
    for (std::size_t first = 0; first < keep.size(); first += tile) {
        const std::size_t count = std::min(tile, keep.size() - first);
        for (const Step& step : program_.steps) {
            run(step, records.data() + first * program_.record_bytes, count);
        }
        std::memcpy(keep.data() + first, answers, count);
        std::uint16_t ones = 0;  // Narrow, for wide vectors.
        for (std::size_t i = 0; i < count; ++i) {
            ones += answers[i];
        }
        kept += ones;
    }
    return kept;
}

template <class Use>
void Evaluator::with_numbers(Register held, Use use) {
    if (held.kind == ValueKind::real) {
        use(lanes_[held.index].reals.data());
    } else {
        use(lanes_[held.index].integers.data());
    }
}

void Evaluator::run(const Step& step, const std::byte* records, std::size_t count) {
    const std::size_t stride = program_.record_bytes;
    RegisterValues& out = lanes_[step.out.index];
    const RegisterValues* const a = &lanes_[step.a.index];
    const RegisterValues* const b = &lanes_[step.b.index];
    switch (step.action) {
        case Step::Action::constant:
            return with_numbers(step.out, [&]<class T>(T* numbers) {
                std::fill_n(numbers, count, std::get<T>(step.number));
            });
        case Step::Action::load:
            return with_column(step.place, records, stride, [&](auto column) {
                with_numbers(step.out, [&](auto* numbers) {
                    fill(numbers, count, [=](std::size_t i) { return column[i]; });
                });
            });
        case Step::Action::convert:
            if (step.out.kind == ValueKind::integer) {
                return fill(out.integers.data(), count,
                            [=](std::size_t i) { return a->truths[i]; });
            }
            return fill(out.reals.data(), count,
                        [=](std::size_t i) { return to_real(a->integers[i]); });
        case Step::Action::calculate:
            if (step.out.kind == ValueKind::integer) {
                return calculate_all(step.operation, a->integers.data(), b->integers.data(),
                                     out.integers.data(), count);
            }
            return calculate_all(step.operation, a->reals.data(), b->reals.data(), out.reals.data(),
                                 count);
        case Step::Action::compare:
            return compare_registers(step, count);
        case Step::Action::test:
            return with_column(step.place, records, stride, [&](auto column) {
                test_column(step, column, out.truths.data(), count);
            });
        case Step::Action::compare_text:
            return fill(out.truths.data(), count, [&](std::size_t i) {
                const std::byte* const record = records + i * stride;
                const int order =
                    text_in(step.texts[0], record).compare(text_in(step.texts[1], record));
                return (compare(Integer{order}, Integer{0}) & step.relation) != 0;
            });
        case Step::Action::negation:
            return fill(out.truths.data(), count, [=](std::size_t i) { return a->truths[i] ^ 1; });
        case Step::Action::conjunction:
            return fill(out.truths.data(), count,
                        [=](std::size_t i) { return a->truths[i] & b->truths[i]; });
        case Step::Action::disjunction:
            return fill(out.truths.data(), count,
                        [=](std::size_t i) { return a->truths[i] | b->truths[i]; });
    }
}

void Evaluator::compare_registers(const Step& step, std::size_t count) {
    std::uint8_t* const out = lanes_[step.out.index].truths.data();
    const Outcomes relation = step.relation;
    if (step.a.kind == ValueKind::real && step.b.kind == ValueKind::real) {
        const double* const a = lanes_[step.a.index].reals.data();
        const double* const b = lanes_[step.b.index].reals.data();
        return with_relation(relation, [=](auto holds) {
            fill(out, count, [=](std::size_t i) { return holds(a[i], b[i]); });
        });
    }
    with_numbers(step.a, [&](const auto* a) {
        with_numbers(step.b, [&](const auto* b) {
            fill(out, count, [=](std::size_t i) { return (compare(a[i], b[i]) & relation) != 0; });
        });
    });
}

}  // namespace hlog::read::filter
