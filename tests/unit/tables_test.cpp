// Several tables, histories that are built step by step, and arrays as attributes.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <vector>

#include <hlog/merge.hpp>
#include <hlog/reader.hpp>
#include <hlog/writer.hpp>

#include "support/errors.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test::tables {

struct Birth {
    std::uint64_t history = 0;
    double energy = 0;

    bool operator==(const Birth&) const = default;
};

inline auto hlog_describe(Tag<Birth> /*tag*/) {
    return record(key("history", &Birth::history), field("energy", &Birth::energy));
}

struct Deposit {
    std::uint8_t cell = 0;
    std::uint64_t history = 0;
    double energy = 0;

    bool operator==(const Deposit&) const = default;
};

inline auto hlog_describe(Tag<Deposit> /*tag*/) {
    return record(field("cell", &Deposit::cell), key("history", &Deposit::history),
                  field("energy", &Deposit::energy));
}

using TwoTables = Writer<Birth, Deposit>;

struct TablesFixture {
    TwoTables open(Options options = {}) const {
        options.sync_on_close = false;
        return {path, {"source", "hits"}, options};
    }

    TempDir directory;
    std::filesystem::path path = directory / "tables.hlog";
};

TEST_CASE_FIXTURE(TablesFixture,
                  "a typed history takes a record, a range or nothing for each table") {
    const std::vector<Deposit> deposits{{1, 5, 0.5}, {2, 5, 0.25}};
    TwoTables log = open();
    log.append(5, Birth{5, 2}, deposits);
    log.appender(0).append(3, {}, Deposit{7, 3, 1});
    log.append(4, {}, {});
    check_error(ErrorCode::invalid_argument, "record 0 of history 6 has the key 5", [&] {
        log.append(6, Birth{6, 2}, deposits);
    });
    log.close();

    const Reader reader(path);
    CHECK(reader.history<Birth>(5) == std::vector{Birth{5, 2}});
    CHECK(reader.table("hits").history<Deposit>(5) == deposits);
    CHECK(reader.count().records == 1);
    CHECK(reader.table("hits").count().records == 3);
    CHECK(reader.table("hits").count().histories == 3);
    CHECK(reader.verify().counts.records == 4);
    std::vector<std::array<std::size_t, 3>> found;
    for (const WholeHistory& history : reader.histories()) {
        found.push_back(
            {history.id.value(), history.count("source"), history.records<Deposit>("hits").size()});
    }
    CHECK(found == std::vector<std::array<std::size_t, 3>>{{3, 0, 1}, {4, 0, 0}, {5, 1, 2}});
    check_error(ErrorCode::invalid_argument, "no table 'hit', only 'source', 'hits'",
                [&] { return reader.table("hit"); });
    check_error(ErrorCode::invalid_argument, "skip or limit",
                [&] { return reader.histories({.limit = 1}); });
}

TEST_CASE_FIXTURE(TablesFixture, "open histories interleave, and count only once finished") {
    TwoTables log = open();
    auto first = log.begin_history(1);
    auto second = log.begin_history(2);
    auto given_up = log.begin_history(3);
    second.add(Deposit{1, 2, 0.5});
    first.add<0>({1, 14});
    given_up.add(Birth{3, 1});
    second.add(Deposit{2, 2, 0.25});
    check_error(ErrorCode::invalid_argument, "has the key 1", [&] { second.add(Birth{1, 0}); });
    second.finish();
    log.flush();
    CHECK(Reader(path).count().histories == 1);
    check_error(ErrorCode::invalid_argument, "no longer open", [&] { second.add(Birth{2, 0}); });
    check_error(ErrorCode::invalid_argument, "cannot end with unfinished histories",
                [&] { log.set_batch(1); });
    first.finish();
    given_up.discard();
    log.set_batch(1);
    log.close();
    CHECK(Reader(path).table("hits").history<Deposit>(2).size() == 2);
    CHECK(Reader(path).count().records == 1);

    TwoTables resumed = open({.mode = Mode::resume, .rollback_to_batch = 0});
    CHECK(resumed.resumed_histories() == 2);
}

TEST_CASE_FIXTURE(TablesFixture, "close says how many histories were never finished, and closes") {
    std::optional<OpenHistory<Birth>> outlives;
    {
        Writer<Birth> log(path, {.sync_on_close = false});
        log.begin_history(1).add(Birth{1, 1});
        log.begin_history(2).finish();
        check_error(ErrorCode::invalid_argument, "of which it has 1", [&] { log.set_batch(1); });
        outlives = log.begin_history(3);
        check_error(ErrorCode::invalid_argument, "2 histories were begun and never finished",
                    [&] { log.close(); });
    }
    outlives->add(Birth{3, 1});
    check_error(ErrorCode::invalid_argument, "the log is closed", [&] { outlives->finish(); });
    CHECK(Reader(path).state() == State::closed);
    CHECK(Reader(path).count().records == 0);
    const Writer<Birth> resumed(path, {.mode = Mode::resume});
    CHECK((!resumed.done(1) && resumed.done(2) && !resumed.done(3)));
}

TEST_CASE_FIXTURE(TablesFixture, "tables that one log cannot have are refused by name") {
    const Schema keyed = schema_of<Birth>();
    const Schema wide({{.name = "x", .type = Type::uint8, .shape = {300}}});
    const auto many = [](std::size_t count, const Schema& schema) {
        TableSchemas all;
        while (all.size() < count) {
            all.push_back({"t" + std::to_string(all.size()), schema});
        }
        return all;
    };
    const auto refused = [this](ErrorCode code, const char* text, const TableSchemas& all) {
        check_error(code, text, [&] { return RawWriter(path, all); });
    };
    refused(ErrorCode::invalid_argument, "from 1 to 64 tables, not 0", {});
    refused(ErrorCode::limit, "from 1 to 64 tables, not 65", many(65, keyed));
    refused(ErrorCode::limit, "2304 columns", many(9, wide));
    refused(ErrorCode::invalid_argument, "two tables are named 'a'", {{"a", keyed}, {"a", keyed}});
    refused(ErrorCode::invalid_argument, "'a b' cannot name", {{"a b", keyed}});
    refused(ErrorCode::invalid_argument, "table 'b' has no key", {{"a", keyed}, {"b", wide}});
    CHECK(!std::filesystem::exists(path));

    open().close();
    check_error(ErrorCode::mismatch, "the tables are 'records' against 'source', 'hits'",
                [this] { return Writer<Birth>(path, {.mode = Mode::resume}); });
    check_error(ErrorCode::mismatch, "in table 'hits', ", [this] {
        return Writer<Birth, Birth>(path, {"source", "hits"}, {.mode = Mode::resume});
    });
}

TEST_CASE_FIXTURE(TablesFixture,
                  "the most tables and columns fit the smallest blocks and extents") {
    TableSchemas all;
    while (all.size() < 64) {
        all.push_back({"t" + std::to_string(all.size()),
                       Schema({{.name = "x", .type = Type::uint8, .shape = {32}}})});
    }
    const std::array<std::uint8_t, 32> row{7};
    for (int run = 0; run < 2; ++run) {
        RawWriter log(path, all,
                      {.mode = Mode::create_or_resume,
                       .block_bytes = 4096,
                       .extent_bytes = 16384,
                       .sync_on_close = false});
        for (int history = 0; history < 20; ++history) {
            log.append(0, std::vector(64, TableRows{row.data(), 1}));
            log.flush();
        }
    }
    recover(path);
    const Verification found = Reader(path).verify();
    CHECK(found.state == State::closed);
    CHECK(found.counts.records == 64 * 40);
    CHECK(Reader(path).table("t63").count({.where = "x[0] == 7"}).records == 40);
}

TEST_CASE_FIXTURE(TablesFixture, "a log of one table keeps its name without needing a feature") {
    RawWriter(path, TableSchemas{{"births", schema_of<Birth>()}}).close();
    RawWriter(directory / "rounded", TableSchemas{{"births", schema_of<Birth>()}},
              {.precision = {{"births.energy", 9}}})
        .close();
    CHECK(to_string(Reader(directory / "rounded").precision()) == "energy=9");
    CHECK(Reader(path).tables().at(0).name == "births");
    CHECK(Reader(path).attributes().empty());
    std::uint64_t features = 1;
    std::ifstream(path).seekg(56).read(reinterpret_cast<char*>(&features), sizeof features);
    CHECK(features == 0);
}

TEST_CASE_FIXTURE(TablesFixture, "precision goes by table and field, and survives a copy") {
    check_error(ErrorCode::invalid_argument, "no table has a float field 'cell'", [this] {
        return open({.precision = {{"cell", 3}}});
    });
    TwoTables log = open({.precision = {{"energy", 3}, {"hits.energy", 1}}});
    log.append(1, Birth{1, 1.1}, Deposit{1, 1, 1.1});
    log.close();
    const std::filesystem::path copy = directory / "copy.hlog";
    filter(path, copy, {}, {.fields = {"history", "energy"}, .table = "hits"});
    const Reader reader(copy);
    CHECK(reader.history<Birth>(1).at(0).energy == 1.125);
    CHECK(reader.table("hits").history<Birth>(1).at(0).energy == 1);
    CHECK(to_string(reader.precision()) == "energy=3");
    CHECK(to_string(reader.table("hits").precision()) == "energy=1");
    check_error(ErrorCode::mismatch, "hits.energy=1,source.energy=3",
                [this] { return open({.mode = Mode::resume, .precision = 3}); });
}

TEST_CASE_FIXTURE(TablesFixture, "a merge renumbers a history in all of its tables") {
    const std::vector inputs{directory / "a.hlog", directory / "b.hlog"};
    for (const std::filesystem::path& input : inputs) {
        TwoTables log(input, {"source", "hits"});
        log.append(0, Birth{0, 1}, {});
        log.append(1, Birth{1, 2}, Deposit{9, 1, 2});
        log.close();
    }
    check_error(ErrorCode::mismatch, "IDs repeat", [&] { return merge(inputs, path); });
    CHECK(merge(inputs, path, {.renumber = true}).counts.records == 6);
    CHECK(Reader(path).history<Birth>(3) == std::vector{Birth{3, 2}});
    CHECK(Reader(path).table("hits").history<Deposit>(3) == std::vector{Deposit{9, 3, 2}});
}

TEST_CASE_FIXTURE(TablesFixture,
                  "arrays of numbers come back from attributes, and other bytes stay") {
    const std::vector<NumberArray> arrays{std::vector<double>{-0.5, 1e300},
                                          std::vector<std::int64_t>{-1},
                                          std::vector<std::uint64_t>{}};
    open({.attributes = {{"a", array_attribute(arrays[0])}, {"b", array_attribute(arrays[1])}}})
        .close({{"c", array_attribute(arrays[2])}, {"d", Bytes(16)}, {"e", 1.0}});
    const Attributes found = Reader(path).attributes();
    CHECK((array_in(found.at("a")) == arrays[0] && array_in(found.at("b")) == arrays[1] &&
           array_in(found.at("c")) == arrays[2]));
    CHECK((!array_in(found.at("d")) && !array_in(found.at("e"))));
}

}  // namespace hlog::test::tables
