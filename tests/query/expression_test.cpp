#include <doctest/doctest.h>

#include <algorithm>
#include <string>

#include <hlog/limits.hpp>

#include "query/edge_records.hpp"
#include "support/errors.hpp"

namespace hlog::test {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

constexpr Edges sample{.material = "fuel",
                       .i8 = -7,
                       .i16 = 0,
                       .i32 = 2,
                       .i64 = std::numeric_limits<std::int64_t>::min(),
                       .u8 = 200,
                       .u16 = 3,
                       .u32 = 0,
                       .u64 = std::numeric_limits<std::uint64_t>::max(),
                       .f32 = 0.1F,
                       .energy = 2e6,
                       .alive = true,
                       .kind = Particle::positron,
                       .r = {3, -4},
                       .u = {0, -0.0F, -1},
                       .label = {'f', 'u', 'e'},
                       .odd = nan};

bool holds(const std::string& text) {
    std::vector<std::uint8_t> keep;
    return evaluate(edge_filter(text), packed({&sample, 1}), 1, keep) == 1;
}

void check_all_hold(std::initializer_list<std::string> texts) {
    for (const std::string& text : texts) {
        INFO(text);
        CHECK(holds(text));
        CHECK_FALSE(holds("!(" + text + ")"));
    }
}

void check_mistake(const std::string& text, const std::string& message,
                   ErrorCode code = ErrorCode::invalid_argument) {
    INFO(text.substr(0, 100));
    check_error(code, message, [&] { holds(text); });
}

std::string repeated(const std::string& text, std::size_t times) {
    std::string all;
    while (times-- > 0) {
        all += text;
    }
    return all;
}

std::string random_expression(std::mt19937_64& random, int depth) {
    const auto any = [&](std::initializer_list<const char*> choices) {
        return std::string(choices.begin()[random() % choices.size()]);
    };
    if (depth == 0 || random() % 5 == 0) {
        return random() % 3 != 0
                   ? any({"i8", "i64", "u8", "u64", "f32", "energy", "r.x", "alive"})
                   : any({"0", "1", "2", "0.0", "0.5", "inf", "1e308", "0x8000000000000000"});
    }
    const std::string a = random_expression(random, depth - 1);
    if (random() % 4 == 0) {
        return any({"-", "!", "abs", "sqrt", "-", "!", "abs", "sqrt", "log", "exp", "acos", "sum",
                    "count", "any", "all", "min", "max", "first", "last"}) +
               "(" + a + ")";
    }
    if (random() % 16 == 0) {
        return any({"pow(", "hypot(", "atan2("}) + a + "," + random_expression(random, depth - 1) +
               ")";
    }
    const std::string op = any({"+", "-", "*", "/", "%", "<", "<=", ">", "==", "!=", "&&", "||"});
    return "(" + a + op + random_expression(random, depth - 1) + ")";
}

TEST_CASE("operators bind and divide as in C") {
    check_all_hold({"1 + i32 * 3 == 7",
                    "(1 + i32) * 3 == 9",
                    "10 - i32 - 3 == 5",
                    "24 / i32 / 3 == 4",
                    "i8 / i32 == -3",
                    "i8 % i32 == -1",
                    "i8 / 2.0 == -3.5",
                    "r.y % 3 == -1",
                    "alive || i16 && i16",
                    "!(i16 && i16 || i16)",
                    "!i16 == 1",
                    "-i32 * -i32 == +4",
                    "i32 < 3 == u16 < 4",
                    "(i32 > 1) + (u16 > 1) + 0.5 == 2.5",
                    "sqrt(r.x * r.x + r.y * r.y) == 5",
                    "abs(i8) == 7 && abs(r.y) == 4",
                    "sqrt(u16 + 1) == 2",
                    "1",
                    "3 > i32",
                    "i32\t<\nu16"});
}

TEST_CASE("a filter names members, elements and oddly named fields") {
    check_all_hold({"energy > 1e6 && (u[2] < 0 || material == \"water\")", "u[ 2 ] == -1",
                    "`r`.`y` == -4", R"(`dE/dx \`2\`` != 0)", "alive", "alive == true",
                    "alive != false", "u8 == 0xC8", "u16 == 003", "energy == .2E+7"});
}

TEST_CASE("enum values go by name, bare or quoted, or by number") {
    check_all_hold({"kind != neutron", "photon > kind", "kind == 'e+'", "kind == -11"});
    check_mistake("kind == nuetron", "it has neutron, photon, e+");
    check_mistake("kind == 'nuetron'", "position 9");
}

TEST_CASE("text compares bytewise without its padding") {
    check_all_hold({"material == 'fuel'", "material != 'fue'", "material != 'fuel and more'",
                    "label == \"fue\"", "label < material", "material < 'g'", "material > ''",
                    R"(material == "fu\x65l")", R"(material < "\xff")", "'a' != 'b'"});
}

TEST_CASE("integers stay exact where a double would round") {
    check_all_hold({"u64 == 18446744073709551615", "u64 != 18446744073709551614", "u64 > -1",
                    "u64 < 18446744073709551616.0", "i64 == -9223372036854775808", "i64 < u64",
                    "u64 + 1 > u64", "u64 % 10 == 5", "u64 - 1 != u64", "u16 - u8 == -197",
                    "-i64 == 9223372036854775808", "abs(i64) > 9223372036854775807",
                    "i64 / -1 == 9223372036854775808", "i64 % -1 == 0", "f32 != 0.1",
                    "f32 == 0.1f"});
}

TEST_CASE("overflow and division by zero give a value that compares as NaN does") {
    for (const std::string none :
         {"i32 / i16", "i32 % i16", "1 / 0", "u64 * u64", "i64 * i64 * 2", "i64 * i64 + i64 * i64",
          "-(1 / i16) + 0.5", "sqrt(i8)", "u[0] / u[1]"}) {
        const std::string negated = "!(" + none;
        check_all_hold({none + " != 0", negated + " >= 0)", negated + " < 0.5)",
                        (negated + " == ").append(none) + ")"});
    }
    check_all_hold({"1 / u[0] == inf", "1 / u[1] == -inf", "u[0] == u[1]"});
}

TEST_CASE("every pair of columns and constants compares as in exact arithmetic") {
    using Exact = long double;
    if (std::numeric_limits<Exact>::digits < 64) {
        MESSAGE("this machine cannot hold a 64-bit integer in a long double");
        return;
    }
    std::mt19937_64 random(1);
    const Bytes bytes = packed(edge_records(random, 300));
    const std::size_t stride = edge_schema().record_bytes();
    std::vector<std::pair<std::string, std::vector<Exact>>> terms;
    for (const char* name :
         {"i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "energy", "alive"}) {
        const Column column = edge_schema().column(name);
        std::vector<Exact>& values = terms.emplace_back(name, std::vector<Exact>()).second;
        for (std::size_t at = 0; at < bytes.size(); at += stride) {
            const Value value = column.value(&bytes[at]);
            values.push_back(value.index() == 0   ? Exact(std::get<0>(value))
                             : value.index() == 1 ? Exact(std::get<1>(value))
                                                  : Exact(std::get<2>(value)));
        }
    }
    for (const char* number :
         {"0", "-0.0", "-1", "0.5", "7.0", "255", "256", "-129", "9007199254740992.0",
          "9007199254740993", "9223372036854775807", "9223372036854775808.0",
          "-9223372036854775808", "-9223372036854775809", "18446744073709551615",
          "18446744073709551616.0", "inf", "-inf"}) {
        terms.emplace_back(number, std::vector<Exact>(300, std::stold(number)));
    }
    const std::vector<std::pair<std::string, bool (*)(Exact, Exact)>> relations{
        {"<", [](Exact a, Exact b) { return a < b; }},
        {"<=", [](Exact a, Exact b) { return a <= b; }},
        {">", [](Exact a, Exact b) { return a > b; }},
        {">=", [](Exact a, Exact b) { return a >= b; }},
        {"==", [](Exact a, Exact b) { return a == b; }},
        {"!=", [](Exact a, Exact b) { return a != b; }}};
    std::vector<std::uint8_t> keep;
    std::vector<std::uint8_t> expected(300);
    for (const auto& [left, a] : terms) {
        for (const auto& [right, b] : terms) {
            for (const auto& [symbol, relation] : relations) {
                const std::string text = std::string(left).append(symbol).append(right);
                INFO(text);
                std::transform(a.begin(), a.end(), b.begin(), expected.begin(), relation);
                const std::size_t kept = evaluate(edge_filter(text), bytes, expected.size(), keep);
                REQUIRE(keep == expected);
                REQUIRE(kept == std::count(expected.begin(), expected.end(), 1));
            }
        }
    }
}

TEST_CASE("bounds never skip a matching block, with NaN, infinities and -0.0 in it") {
    std::mt19937_64 random(2);
    std::vector<EdgeBlock> blocks;
    blocks.reserve(150);
    for (std::size_t i = 0; i < 150; ++i) {
        blocks.emplace_back(edge_records(random, 1 + i % 4));
    }
    for (int round = 0; round < 4000; ++round) {
        const std::string text = random_expression(random, 1 + round % 4);
        INFO(text);
        read::Expression expression = edge_filter(text);
        REQUIRE(std::none_of(blocks.begin(), blocks.end(), [&](const EdgeBlock& block) {
            return block.is_wrongly_skipped(expression);
        }));
    }
}

TEST_CASE("bounds rule out a block that cannot match") {
    std::array<Edges, 2> records{sample, sample};
    records[1].energy = 3e6;
    records[1].i32 = 9;
    const EdgeBlock block(records);
    for (const char* text :
         {"energy > 3e6", "energy < 2e6", "i32 == 10", "!(i32 >= 2)", "i32 < 1.5", "u16 != 3",
          "energy * 1e-6 > 4 || !alive", "abs(r.y) > 4", "sqrt(energy) < 1000", "i32 > u8",
          "i32 > 0 && kind == neutron", "any(energy > 3e6)", "max(i32) > 9",
          "u64 < 18446744073709551615", R"(`dE/dx \`2\`` < inf)"}) {
        INFO(std::string(text));
        CHECK_FALSE(edge_filter(text).may_match({block.bounds}));
    }
}

TEST_CASE("a column past the bounded ones is tested, and never rules a block out") {
    const TableSchemas wide{{"wide", Schema({{.name = "v", .type = Type::uint8, .shape = {300}}})}};
    const std::vector<Bounds> zeros(limits::bounded_columns, {std::uint64_t{0}, std::uint64_t{0}});
    Bytes record(300);
    record[256] = std::byte{5};
    std::vector<std::uint8_t> keep;
    CHECK(evaluate({"v[256] == 5", {&wide}}, record, 1, keep) == 1);
    CHECK(read::Expression("v[256] == 5", {&wide}).may_match({zeros}));
    CHECK_FALSE(read::Expression("v[255] == 5", {&wide}).may_match({zeros}));
}

TEST_CASE("the functions of numbers are those of C") {
    check_all_hold({"log10(energy / 2) == 6", "log(exp(0)) == 0", "pow(i32, -1) == 0.5",
                    "pow(2, 10) == 1024", "hypot(r.x, r.y) == 5", "atan2(i16, u[2]) == acos(-1)",
                    "atan2(r.y, r.x) < 0", "log(i16) == -inf", "log(i8) != log(i8)",
                    "energy * (i8 < 0) == 2e6", "(i8 < 0) + (i32 > 0) + (u8 < 0) == 2",
                    "batch() + rank() == 0"});
}

TEST_CASE("a value picked from a history keeps its column's enumerators and all its digits") {
    check_all_hold({"first(kind) == 'e+' && max(kind) != photon",
                    "last(u64) == 18446744073709551615", "sum(u64) - 1 != u64",
                    "any(material == 'fuel')", "count(records) == 1"});
}

TEST_CASE("a mistyped field gets its position and the nearest name") {
    check_mistake("i8 > 0 && enrgy > 1", "position 11");
    check_mistake("i8 > 0 && enrgy > 1", "'energy'");
    check_mistake("material == '\xc3\xa9' || r.z > 1", "position 20");
    check_mistake("u[3] > 0", "position 1");
    check_mistake("u > 0", "such as 'u[0]'");
}

TEST_CASE("a malformed filter gets its position and what was expected") {
    check_mistake(" ", "position 2 (the end): expected a field");
    check_mistake("i8 >", "position 5 (the end)");
    check_mistake("i8 = 1", "did you mean '=='");
    check_mistake("alive & alive", "did you mean '&&'");
    check_mistake("alive and alive", "position 7 (and alive): expected an operator");
    check_mistake("0 < i8 < 5", "do not chain");
    check_mistake("(i8 > 1", "never closed");
    check_mistake("i8 > 1)", "closes nothing");
    check_mistake("abs() > 1", "position 5");
    check_mistake("ln(energy) > 1", "unknown function; there are abs, sqrt, log, ");
    check_mistake("pow(energy) > 1", "pow takes two arguments");
    check_mistake("hypot(1, 2, 3) > 1", "position 11 (, 3) > 1): hypot takes two arguments");
    check_mistake("max(i8, 0) > 1", "max takes one argument, and goes over a whole history");
    check_mistake("batch(1) > 1", "batch takes no argument");
    check_mistake("energy > 1,5", "a number has a point");
    check_mistake("energy ^ 2 > 1", "write pow(x, 2)");
    check_mistake("energy ** 2 > 1", "write pow(x, 2)");
    check_mistake("first(material) == 'fuel'", "text can only be compared");
    check_mistake("energy > 1MeV", "not a number");
    check_mistake("energy > 1e999", "out of range");
    check_mistake("u[-1] > 0", "an index is");
    check_mistake("material == \"fuel", "closing \" is missing");
    check_mistake("material == 'a\\", "unknown escape");
    check_mistake("material == fuel", "put it in quotes");
    check_mistake("material == 1", "cannot be compared with a number");
    check_mistake("material + 1 > 0", "text can only be compared");
    check_mistake("material", "text can only be compared");
}

TEST_CASE("a filter may be as long and as deep as the limits, and no more") {
    const std::size_t deepest = limits::filter_nesting;
    CHECK(holds(repeated("(", deepest) + "alive" + repeated(")", deepest)));
    CHECK(holds(repeated("i16||i32&&i32==i32<i32+i32*(", deepest) + "1" + repeated(")", deepest)) ==
          false);
    CHECK(holds(repeated("!", deepest) + "alive"));
    for (const char* opener : {"(", "!", "-", "abs("}) {
        check_mistake(repeated(opener, deepest + 1) + "1", "nested deeper", ErrorCode::limit);
    }
    CHECK(holds(repeated("sum(i32)+", limits::history_functions) + "0 == 128"));
    check_mistake(repeated("sum(", limits::history_functions + 1), "limit of 64", ErrorCode::limit);
    CHECK(holds(repeated("i32+", 16000) + "0 == 32000"));
    CHECK(holds(repeated("(i16)||", 9000) + "alive"));
    CHECK(holds("1" + std::string(limits::filter_bytes - 1, ' ')));
    check_mistake("1" + std::string(limits::filter_bytes, ' '), "65536", ErrorCode::limit);
    check_mistake(std::string(limits::filter_bytes, 'x'), "position 1");
}

}  // namespace
}  // namespace hlog::test
