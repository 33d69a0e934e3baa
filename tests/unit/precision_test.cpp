#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <limits>

#include <hlog/writer.hpp>

#include "model/precision.hpp"
#include "support/errors.hpp"
#include "support/patterns.hpp"
#include "support/records.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

template <class Float>
Float rounded(Float value, int bits) {
    static const Layout layout(
        Schema({{.name = "x", .type = sizeof value == 4 ? Type::float32 : Type::float64}}));
    Rounder(layout, kept_bits(layout.schema, bits))(std::as_writable_bytes(std::span(&value, 1)));
    return value;
}

template <class Float, class Bits>
void check_rounding(Bits pattern, int bits) {
    const auto value = std::bit_cast<Float>(pattern);
    const Float result = rounded(value, bits);
    INFO(pattern, " to ", bits, " bits");
    if (!std::isnormal(value) || bits >= std::numeric_limits<Float>::digits - 1) {
        REQUIRE(std::bit_cast<Bits>(result) == pattern);
        return;
    }
    int exponent = 0;
    const double scaled = std::ldexp(std::frexp(double{value}, &exponent), bits + 1);
    const auto nearest =
        static_cast<Float>(std::ldexp(std::nearbyint(scaled), exponent - bits - 1));
    REQUIRE(result ==
            (std::isinf(nearest) ? std::ldexp(std::trunc(scaled), exponent - bits - 1) : nearest));
    REQUIRE(std::abs(std::ldexp(double{result}, bits + 1 - exponent) - scaled) <=
            std::ldexp(std::abs(scaled), -bits - 1));
}

TEST_CASE("floats round to the nearest, ties to even, and only normal ones change") {
    sim::Random random(1);
    for (int bits = 1; bits <= 52; ++bits) {
        for (int round = 0; round < 60; ++round) {
            const std::uint64_t pattern = round < 8 ? awkward_bits[round]
                                          : round < 30
                                              ? random.next()
                                              : random.next() & UINT64_MAX << random.below(52);
            check_rounding<double>(pattern, bits);
            check_rounding<float>(static_cast<std::uint32_t>(pattern), bits);
        }
    }
    CHECK(rounded(1.25, 1) == 1);
    CHECK(rounded(-1.75, 1) == -2);
    CHECK(rounded(0.1, 23) == 0.1F);
}

TEST_CASE("a precision is read as it is typed, and a mistake is named") {
    CHECK(parse_precision("23") == Precision(23));
    CHECK(parse_precision(" r = 23, u=015 ") == Precision{{"r", 23}, {"u", 15}});
    CHECK(to_string(parse_precision("E=40,23")) == "23,E=40");
    CHECK(parse_precision(to_string(Precision())) == Precision());
    for (const char* text : {"r", "r=", "=23", "23,", "r=2.5", "r:23", "99999999999"}) {
        check_error(ErrorCode::invalid_argument, "FIELD=BITS", [&] { parse_precision(text); });
    }
    check_error(ErrorCode::invalid_argument, "'r' is given twice",
                [] { parse_precision("r=1,r=2"); });
}

TEST_CASE("the longest name that fits a field gives its precision") {
    const Schema schema(
        {{.name = "r",
          .type = Type::structure,
          .shape = {2},
          .fields = {{.name = "x"}, {.name = "y"}, {.name = "n", .type = Type::int8}}},
         {.name = "r.z"},
         {.name = "u", .shape = {3}},
         {.name = "w", .type = Type::float32}});
    const auto stored = [&](const char* text) {
        return to_string(precision_of(schema, kept_bits(schema, parse_precision(text))));
    };
    CHECK(stored("30") == "r=30,r.z=30,u=30");
    CHECK(stored("r=20") == "r=20");
    CHECK(stored("10,r=20,r.y=52") == "r.x=20,r.z=10,u=10,w=10");
    CHECK(stored("52") == "full");
    for (const auto& refusal :
         std::map<std::string, std::string>{{"v=9", "no field 'v'; the nearest is"},
                                            {"r[0].n=9", "'r[0].n' is not a float"},
                                            {"u[1]=9", "name the whole field"},
                                            {"u=0", "'u' cannot keep 0 bits"},
                                            {"53", "1 to 52"}}) {
        check_error(ErrorCode::invalid_argument, refusal.second,
                    [&] { stored(refusal.first.c_str()); });
    }
}

TEST_CASE("bounds and filters see the rounded value, and a resume keeps the precision") {
    const TempDir directory;
    const auto add = [&](std::uint64_t id, Mode mode, const Precision& precision) {
        Writer<Hit> log(directory / "log", {.mode = mode, .precision = precision});
        log.append(Hit{id, {0.1, 0.1, 0.1}, 0.999});
        log.close();
    };
    add(1, Mode::create, {{"energy", 4}});
    add(2, Mode::resume, {});
    add(3, Mode::resume, {{"energy", 4}, {"r", 52}});
    for (const Precision& other :
         {Precision{{"energy", 3}}, Precision{{"energy", 5}}, Precision(4)}) {
        check_error(ErrorCode::mismatch, "its precision is energy=4",
                    [&] { add(4, Mode::resume, other); });
    }
    const Reader reader(directory / "log");
    CHECK(reader.precision() == Precision{{"energy", 4}});
    CHECK(reader.count({.where = "energy >= 1 && r[0] == 0.1"}).records == 3);
    CHECK(reader.verify().state == State::closed);
}

}  // namespace
}  // namespace hlog::test
