#include "read/query/filter/evaluator.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string_view>
#include <type_traits>
#include <utility>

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
    calculate_any_of<add, subtract, multiply, divide, remainder, negate, absolute, root, log, log10,
                     exp, acos, pow, hypot, atan2>(operation, a, b, out, count);
}

std::string_view text_in(const Text& text, const std::byte* record) {
    if (!text.place) {
        return text.literal;
    }
    const std::string_view padded(reinterpret_cast<const char*>(record + text.place->offset),
                                  text.place->bytes);
    return padded.substr(0, padded.find_last_not_of('\0') + 1);
}

/// Calls `use` with the members of `a` and `b` that hold values of `kind`.
template <class A, class B, class Use>
void with_kind(ValueKind kind, A& a, B& b, Use use) {
    if (kind == ValueKind::truth) {
        use(a.truths, b.truths);
    } else if (kind == ValueKind::integer) {
        use(a.integers, b.integers);
    } else {
        use(a.reals, b.reals);
    }
}

template <class T>
bool is_number(T value) {
    if constexpr (std::is_same_v<T, double>) {
        return !std::isnan(value);
    } else {
        return Integer{value} != no_integer;
    }
}

/// What a history with no record gives.
template <class T>
T fold_of_none(Fold fold) {
    if (fold <= Fold::all) {
        return fold == Fold::all ? 1 : 0;
    }
    if constexpr (std::is_same_v<T, double>) {
        return to_real(no_integer);
    } else {
        return static_cast<T>(no_integer);
    }
}

/// Calls `use` with the function that takes one more value into a history's. A NaN spreads.
template <class T, class Use>
void with_fold(Fold fold, Use use) {
    switch (fold) {
        case Fold::sum:
        case Fold::count:
            if constexpr (sizeof(T) > 1) {
                use([](T sum, T value) { return calculate(Arithmetic::add, sum, value); });
            }
            return;
        case Fold::all:
        case Fold::min:
            return use(
                [](T min, T value) { return is_number(value) ? std::min(min, value) : value; });
        case Fold::any:
        case Fold::max:
            return use([](T max, T value) {
                return !is_number(value) || (is_number(max) && value > max) ? value : max;
            });
        case Fold::first:
            return use([](T first, T /*value*/) { return first; });
        case Fold::last:
            return use([](T /*last*/, T value) { return value; });
    }
}

}  // namespace

template <class Done>
void Evaluator::run(const Code& code, Rows& rows, Each each, const Done& done) {
    const bool of_records = each == Each::record;
    const std::span records = rows.records(code.table);
    const std::size_t stride = of_records ? code.record_bytes : 0;
    const std::size_t count = of_records ? records.size() / stride : rows.histories + 1;
    std::span<const std::uint32_t> owners;
    if (!reduced_.empty()) {
        owners = of_records ? rows.owners(code.table) : rows.counting(count);
    }
    for (std::size_t first = 0; first < count; first += tile) {
        const Items items{&rows, records.data() + first * stride, stride,
                          owners.empty() ? nullptr : &owners[first], std::min(tile, count - first)};
        for (const Step& step : code.steps) {
            run(step, items);
        }
        done(items);
    }
}

void Evaluator::reduce(std::size_t reduction, Rows& rows) {
    const Fold fold = program_.reductions[reduction].fold;
    const Code& code = program_.reductions[reduction].argument;
    const auto reduce_as = [&]<class T>(const Tile<T>& values, List<T>& out) {
        out.assign(rows.histories + 1, fold_of_none<T>(fold));
        std::uint32_t history = UINT32_MAX;
        T so_far{};
        run(code, rows, Each::record, [&](const Items& items) {
            with_fold<T>(fold, [&](auto take_in) {
                for (std::size_t i = 0; i < items.count; ++i) {
                    const bool starts = std::exchange(history, items.owners[i]) != items.owners[i];
                    out[history] = so_far = starts ? values[i] : take_in(so_far, values[i]);
                }
            });
        });
    };
    with_kind(code.answer().kind, lanes_[code.answer().index], reduced_[reduction], reduce_as);
}

template <class T>
void Evaluator::evaluate_as(Rows& rows, Each each, const Tile<T>& answers, std::vector<T>& out) {
    for (std::size_t reduction = 0; reduction < reduced_.size(); ++reduction) {
        reduce(reduction, rows);
    }
    out.clear();
    run(program_.code, rows, each, [&](const Items& items) {
        out.insert(out.end(), answers.begin(), answers.begin() + items.count);
    });
}

std::size_t Evaluator::evaluate(Rows& rows, Each each, std::vector<std::uint8_t>& truths) {
    evaluate_as(rows, each, lanes_[program_.code.answer().index].truths, truths);
    return std::accumulate(truths.begin(), truths.end(), std::uint32_t{0});
}

void Evaluator::evaluate(Rows& rows, Each each, std::vector<double>& reals) {
    evaluate_as(rows, each, lanes_[program_.code.answer().index].reals, reals);
}

template <class Use>
void Evaluator::with_numbers(Register held, Use use) {
    if (held.kind == ValueKind::real) {
        use(lanes_[held.index].reals.data());
    } else {
        use(lanes_[held.index].integers.data());
    }
}

void Evaluator::run(const Step& step, const Items& items) {
    const std::byte* const records = items.records;
    const std::size_t stride = items.stride;
    const std::size_t count = items.count;
    Values<Tile>& out = lanes_[step.out.index];
    const Values<Tile>* const a = &lanes_[step.a.index];
    const Values<Tile>* const b = &lanes_[step.b.index];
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
        case Step::Action::batch:
            return out.integers.fill(items.rows->batch);
        case Step::Action::rank:
            return out.integers.fill(items.rows->rank);
        case Step::Action::reduced:
            return with_kind(step.out.kind, out, reduced_[step.reduction],
                             [&](auto& values, const auto& of_histories) {
                                 fill(values.data(), count,
                                      [from = of_histories.data(), owners = items.owners](
                                          std::size_t i) { return from[owners[i]]; });
                             });
        case Step::Action::convert:
            if (step.a.kind == ValueKind::truth) {
                return with_numbers(step.out, [&](auto* numbers) {
                    fill(numbers, count, [=](std::size_t i) { return a->truths[i]; });
                });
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
