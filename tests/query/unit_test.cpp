/// A field is never read in a unit that it does not have.

#include <doctest/doctest.h>

#include <hlog/hlog.h>
#include <hlog/flat.hpp>
#include <hlog/writer.hpp>

#include "support/errors.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

struct Point {
    double x;
};

auto hlog_describe(Tag<Point> /*tag*/) {
    return record(field("x", &Point::x));
}

/// Of the energy and of the position.
constexpr std::string_view unit_pairs[][2] = {{"eV", "cm"}, {"MeV", "cm"}, {"eV", "m"}, {"", ""}};

template <int Pair>
struct Measured {
    std::uint64_t id;
    double energy;
    Point r;
};

template <int Pair>
auto hlog_describe(Tag<Measured<Pair>> /*tag*/) {
    using M = Measured<Pair>;
    return record(key("id", &M::id), field("E", &M::energy, unit_pairs[Pair][0]),
                  field("r", &M::r, unit_pairs[Pair][1]));
}

using InEv = Measured<0>;
using InMev = Measured<1>;
using InMetres = Measured<2>;
using Unitless = Measured<3>;

template <class T>
Reader log_with_units(const std::filesystem::path& path) {
    Writer<T> log(path, {.sync_on_close = false});
    log.append(T{1, 2e6, {3}});
    log.close();
    return Reader(path);
}

void check_wrong_unit(const std::function<void()>& call) {
    check_error(ErrorCode::mismatch, "field 'E' is in 'eV', not in 'MeV'", call);
}

TEST_CASE("a field described in MeV is refused on a log in eV") {
    const TempDir dir;
    const Reader reader = log_with_units<InEv>(dir / "log");
    check_wrong_unit([&] { (void)reader.records<InMev>(); });
    check_wrong_unit([&] { (void)reader.history<InMev>(1); });
    Bytes out(sizeof(InMev));
    check_wrong_unit([&] { (void)reader.read(schema_of<InMev>(), out); });
    check_error(ErrorCode::mismatch, "'r.x' is in 'cm', not in 'm'",
                [&] { (void)reader.records<InMetres>(); });
}

TEST_CASE("a unit that either side leaves out is no conflict") {
    const TempDir dir;
    CHECK(log_with_units<InEv>(dir / "a").history<Unitless>(1).at(0).energy == 2e6);
    CHECK(log_with_units<Unitless>(dir / "b").history<InMev>(1).at(0).energy == 2e6);
}

TEST_CASE("arrays and flat views check the unit that they are given") {
    const TempDir dir;
    const Reader reader = log_with_units<InEv>(dir / "log");
    std::vector<double> values(1);
    check_wrong_unit([&] { read_arrays(reader, {{"E", values, "MeV"}}); });
    check_wrong_unit([&] { (void)FlatView(reader, {.field = "E", .unit = "MeV"}); });
    check_error(ErrorCode::mismatch, "'r.x' is in 'cm'",
                [&] { (void)FlatView(reader, {.field = "r.x", .unit = "m"}); });
    check_error(ErrorCode::invalid_argument, "name a field",
                [&] { (void)FlatView(reader, {.unit = "eV"}); });
    CHECK(FlatView(reader, {.field = "r", .unit = "cm"}).size() == 1);
    CHECK(read_arrays(reader, {{"E", values, "eV"}}) == 1);
    CHECK(values[0] == 2e6);
}

TEST_CASE("the C reader refuses a layout in another unit") {
    const TempDir dir;
    log_with_units<InEv>(dir / "log");
    hlog_field energy{};
    energy.name = "E";
    energy.type = HLOG_FLOAT64;
    energy.unit = "MeV";
    hlog_schema* layout = nullptr;
    hlog_reader* reader = nullptr;
    hlog_scan* scan = nullptr;
    REQUIRE(hlog_schema_create(&energy, 1, sizeof(double), &layout) == HLOG_OK);
    REQUIRE(hlog_reader_open((dir / "log").c_str(), nullptr, &reader) == HLOG_OK);
    CHECK(hlog_reader_scan(reader, layout, nullptr, &scan) == HLOG_MISMATCH);
    CHECK(std::string(hlog_message()).find("'eV', not in 'MeV'") != std::string::npos);
    hlog_scan_free(scan);
    hlog_reader_free(reader);
    hlog_schema_free(layout);
}

}  // namespace
}  // namespace hlog::test
