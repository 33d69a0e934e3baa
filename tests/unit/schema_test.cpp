#include <hlog/schema.hpp>

#include <cstring>

#include <hlog/converter.hpp>
#include <hlog/writer.hpp>

#include "support/errors.hpp"
#include "support/records.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

enum class Kind : std::int16_t { neutron = -1, photon = 22 };

auto hlog_describe(Tag<Kind> /*tag*/) {
    return enumeration<Kind>({{"neutron", Kind::neutron}, {"photon", Kind::photon}});
}

struct Point {
    std::int8_t side;
    float x;
};

auto hlog_describe(Tag<Point> /*tag*/) {
    return record(field("side", &Point::side), field("x", &Point::x, "cm"));
}

struct Everything {
    bool alive;
    std::int64_t id;
    char name[5];
    Kind kind;
    std::array<Point, 2> points;
    std::uint16_t grid[2][3];
};

auto hlog_describe(Tag<Everything> /*tag*/) {
    using E = Everything;
    return record(field("alive", &E::alive), key("id", &E::id), field("name", &E::name),
                  field("kind", &E::kind), field("points", &E::points), field("grid", &E::grid));
}

/// Described out of order, with members that touch, a gap, and one that is left out.
struct Jumbled {
    std::uint16_t a, b;
    std::uint64_t id;
    std::uint8_t c, skipped, d[2], e;
};

auto hlog_describe(Tag<Jumbled> /*tag*/) {
    using J = Jumbled;
    return record(field("d", &J::d), field("e", &J::e), field("a", &J::a), field("b", &J::b),
                  key("id", &J::id), field("c", &J::c));
}

/// A record whose padding, and whose text after the NUL, is `garbage`.
void fill(Everything& record, int garbage) {
    std::memset(&record, garbage, sizeof record);
    record.alive = true;
    record.id = -2;
    std::memcpy(record.name, "ab", 3);
    record.kind = Kind::neutron;
    for (int i = 0; i < 6; ++i) {
        record.points[i % 2].side = static_cast<std::int8_t>(-i);
        record.points[i % 2].x = 0.5F * static_cast<float>(i);
        record.grid[i / 3][i % 3] = static_cast<std::uint16_t>(1000 * i);
    }
}

Schema one(Type type) {
    return Schema({{.name = "x", .type = type, .size = 4}});
}

}  // namespace

TEST_CASE("every field type round-trips, and padding never reaches the file") {
    const TempDir dir;
    Everything record;
    Writer<Everything> inlined(dir / "a");
    fill(record, 0x55);
    inlined.append(record);
    inlined.close();
    Writer<Everything> converted(dir / "b");
    fill(record, 0x77);
    converted.append_each({&record, 1});
    converted.close();
    Writer<Everything> as_history(dir / "c");
    fill(record, 0x33);
    as_history.append(static_cast<std::uint64_t>(record.id), {&record, 1});
    as_history.close();

    const Reader reader(dir / "a");
    CHECK(reader.digest() == Reader(dir / "c").digest());
    CHECK(reader.digest() == Reader(dir / "b").digest());
    CHECK(reader.schema().record_bytes() == 1 + 8 + 5 + 2 + 2 * 5 + 12);
    CHECK(reader.schema().fields()[3].enumerators.at(0).value == -1);
    CHECK(reader.verify().state == State::closed);
    Scan scan = reader.scan();
    const std::byte* stored = scan.next()->data.data();
    const auto value = [&](const char* name) { return reader.schema().column(name).value(stored); };
    CHECK(value("alive") == Value(std::uint64_t{1}));
    CHECK(value("name") == Value("ab"));
    CHECK(value("points[1].side") == Value(std::int64_t{-5}));
    CHECK(value("points[0].x") == Value(2.0));
    CHECK(value("grid[1][0]") == Value(std::uint64_t{3000}));
    const Everything read = reader.history<Everything>(static_cast<std::uint64_t>(-2)).at(0);
    CHECK((read.kind == Kind::neutron && read.grid[1][2] == 5000 && read.points[1].x == 2.5F));
}

TEST_CASE("a history's members are stored in the order of their description") {
    const TempDir dir;
    const std::array<Jumbled, 2> records{
        {{1, 2, 9, 3, 4, {5, 6}, 7}, {11, 12, 9, 13, 14, {15, 16}, 17}}};
    Writer<Jumbled> log(dir / "a");
    log.append(9, records);
    log.close();
    const auto read = Reader(dir / "a").history<Jumbled>(9);
    REQUIRE(read.size() == 2);
    for (std::size_t i = 0; i < 2; ++i) {
        const auto values = [](const Jumbled& r) {
            return std::array<int, 6>{r.a, r.b, r.c, r.d[0], r.d[1], r.e};
        };
        CHECK(values(read[i]) == values(records[i]));
    }
}

TEST_CASE("columns are found by any prefix of their path") {
    const Schema schema = schema_of<Everything>();
    CHECK(schema.columns().size() == 14);
    CHECK(schema.bounded_columns().size() == 13);
    CHECK(schema.columns("points").size() == 4);
    CHECK(schema.column("points[1].x").name == "points[1].x");
    CHECK_THROWS_WITH(static_cast<void>(schema.column("grid[1]")),
                      "'grid[1]' is not one column; try 'grid[1][0]'");
    CHECK(schema.columns("grid[1]").back().name == "grid[1][2]");
    check_error(ErrorCode::invalid_argument, "nearest is 'kind'",
                [&] { (void)schema.columns("knd"); });
    check_error(ErrorCode::invalid_argument, "'grid[1][2]'",
                [&] { (void)schema.columns("grid[2][2]"); });
}

TEST_CASE("a schema that is wrong or past a limit is refused by field") {
    const auto refused = [](ErrorCode code, const char* text, std::vector<Field> fields) {
        check_error(code, text, [&] { Schema(std::move(fields)); });
    };
    constexpr auto invalid = ErrorCode::invalid_argument;
    refused(invalid, "no fields", {});
    refused(invalid, "'x' twice", {{.name = "x"}, {.name = "x"}});
    refused(invalid, "'x' cannot be the key", {{.name = "x", .key = true}});
    refused(invalid, "'x' has a dimension of 0", {{.name = "x", .shape = {2, 0}}});
    refused(invalid, "'x' is text of size 0", {{.name = "x", .type = Type::text}});
    refused(ErrorCode::limit, "1 MiB", {{.name = "x", .shape = {131073}}});
    refused(ErrorCode::limit, "1 MiB", {{.name = "x", .shape = {1ULL << 32, 1ULL << 32}}});
    std::vector<Field> many(4097);
    for (std::size_t i = 0; i < many.size(); ++i) {
        many[i].name = std::to_string(i);
    }
    refused(ErrorCode::limit, "4096", many);
    Field deep{.name = "x"};
    for (int depth = 1; depth < 32; ++depth) {
        deep = {.name = "x", .type = Type::structure, .fields = {deep}};
    }
    CHECK(Schema({deep}).record_bytes() == 8);
    refused(ErrorCode::limit, "32", {{.name = "x", .type = Type::structure, .fields = {deep}}});
}

TEST_CASE("only conversions that keep every value are allowed") {
    const std::int16_t narrow = -300;
    float wide = 0;
    Converter(one(Type::int16), one(Type::float32))(&narrow, &wide, 1);
    CHECK(wide == -300.0F);
    for (const auto& [from, to] :
         {std::pair(Type::int32, Type::float32), std::pair(Type::int64, Type::float64),
          std::pair(Type::int8, Type::uint64), std::pair(Type::uint32, Type::int32),
          std::pair(Type::float64, Type::float32), std::pair(Type::float32, Type::int64),
          std::pair(Type::uint8, Type::boolean), std::pair(Type::text, Type::uint32)}) {
        check_error(ErrorCode::mismatch, "field 'x'",
                    [source = from, target = to] { Converter(one(source), one(target)); });
    }
}

TEST_CASE("blank-padded text is stored with NULs and comes back with blanks") {
    const Schema blank(
        {{.name = "x", .type = Type::text, .size = 4, .padding = TextPadding::blank}});
    std::string stored(4, '?');
    std::string back(4, '?');
    Converter(blank, blank.packed())(" a  ", stored.data(), 1);
    Converter(blank.packed(), blank)(stored.data(), back.data(), 1);
    CHECK(stored == std::string(" a\0\0", 4));
    CHECK(back == " a  ");
}

TEST_CASE("the first difference between schemas is named") {
    CHECK(!schema_of<Hit>().difference(schema_of<Hit>().packed()));
    CHECK(one(Type::int8).difference(one(Type::float64)) == "field 'x' is int8 against float64");
    CHECK(Schema({Field{.name = "x", .unit = "m"}}).difference(one(Type::float64)) ==
          "field 'x' has unit 'm' against ''");
}

}  // namespace hlog::test
