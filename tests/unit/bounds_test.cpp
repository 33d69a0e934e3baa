#include "model/bounds.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>
#include <random>

namespace hlog::test {
namespace {

Bounds plain_bounds(const Column& column, std::span<const std::byte> records, std::size_t stride,
                    Bounds bounds) {
    for (std::size_t at = 0; at < records.size(); at += stride) {
        const Value value = column.value(&records[at]);
        bounds = {value < bounds.min ? value : bounds.min, value > bounds.max ? value : bounds.max};
    }
    return bounds;
}

}  // namespace

TEST_CASE("every instruction set finds the same min and max as a plain loop") {
    std::mt19937_64 random(7);
    for (int round = 0; round < 200; ++round) {
        std::vector<Field> fields(1 + random() % 8);
        for (std::size_t i = 0; i < fields.size(); ++i) {
            fields[i] = {.name = std::to_string(i),
                         .type = static_cast<Type>(1 + random() % 12),
                         .shape = {1 + random() % 9},
                         .size = 3};
        }
        const Layout layout{Schema(fields)};
        Bytes bytes(random() % 700 * layout.record_bytes + extremes_overread);
        std::generate(bytes.begin(), bytes.end(), [&] { return static_cast<std::byte>(random()); });
        const auto records = std::span(bytes).first(bytes.size() - extremes_overread);
        const auto none = to_bounds(layout, no_extremes(layout));
        for (const auto newest :
             {Instructions::portable, Instructions::avx2, Instructions::avx512}) {
            const auto found = to_bounds(layout, find_extremes(layout, records, newest));
            for (std::size_t i = 0; i < found.size(); ++i) {
                const Bounds expected =
                    plain_bounds(layout.bounded[i], records, layout.record_bytes, none[i]);
                REQUIRE((found[i].min == expected.min && found[i].max == expected.max));
            }
        }
    }
}

TEST_CASE("NaNs are left out without a floating-point exception, and -0.0 is below 0.0") {
    const Layout layout{
        Schema({{.name = "a", .type = Type::float32}, {.name = "b", .type = Type::float32}})};
    const float nan = std::numeric_limits<float>::signaling_NaN();
    const std::array<float, 24> values{0.0F, nan, -nan, nan, -0.0F, -nan};
    std::feclearexcept(FE_ALL_EXCEPT);
    const auto found =
        to_bounds(layout, find_extremes(layout, std::as_bytes(std::span(values).first(6))));
    CHECK(std::fetestexcept(FE_INVALID) == 0);
    CHECK(std::signbit(std::get<double>(found[0].min)));
    CHECK(!std::signbit(std::get<double>(found[0].max)));
    CHECK(found[1].min > found[1].max);
}

TEST_CASE("doubles keep the sign of zero and leave NaNs out, in any order") {
    const Layout layout{Schema({{.name = "a", .type = Type::float64}})};
    const double nan = std::numeric_limits<double>::signaling_NaN();
    const double tiny = std::numeric_limits<double>::denorm_min();
    const std::array choices{-1.0, -tiny, -0.0, 0.0, tiny, 1.0, nan, -nan};
    std::feclearexcept(FE_ALL_EXCEPT);
    for (std::size_t picks = 0; picks < 512; ++picks) {
        std::array<double, 3 + extremes_overread / sizeof(double)> values{};
        Extremes expected = no_extremes(layout)[0];
        for (std::size_t i = 0; i < 3; ++i) {
            const std::size_t pick = picks >> 3 * i & 7;
            values[i] = choices[pick];
            const auto ordinal = ordinal_of(Type::float64, std::bit_cast<std::uint64_t>(values[i]));
            if (pick < 6) {
                expected = {std::min(expected.min, ordinal), std::max(expected.max, ordinal)};
            }
        }
        for (const auto newest : {Instructions::portable, Instructions::avx512}) {
            REQUIRE(find_extremes(layout, std::as_bytes(std::span(values).first(3)), newest)[0] ==
                    expected);
        }
    }
    CHECK(std::fetestexcept(FE_INVALID) == 0);
}

TEST_CASE("sorted signed keys get the right bounds on both sides of zero") {
    const Layout layout{Schema({{.name = "id", .type = Type::int64, .key = true}})};
    const std::array<std::int64_t, 8> keys{3, 5, -7, -2};
    for (const auto part : {std::span(keys).subspan(0, 2), std::span(keys).subspan(2, 2),
                            std::span(keys).subspan(0, 4)}) {
        CHECK(find_extremes(layout, std::as_bytes(part), Instructions::avx512,
                            KeyOrder::ascending) == find_extremes(layout, std::as_bytes(part)));
    }
}

}  // namespace hlog::test
