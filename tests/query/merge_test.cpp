#include <doctest/doctest.h>

#include <algorithm>
#include <fstream>

#include <hlog/merge.hpp>

#include "query/damage.hpp"
#include "query/model.hpp"
#include "support/errors.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

namespace fs = std::filesystem;

/// A directory in which logs go by name.
struct Folder : TempDir {
    Rewritten merge(const std::vector<std::string>& names, const MergeOptions& options = {},
                    const std::string& output = "out") const {
        std::vector<fs::path> inputs(names.size());
        std::ranges::transform(names, inputs.begin(), [&](auto& name) { return *this / name; });
        return hlog::merge(inputs, *this / output, options);
    }

    [[nodiscard]] Reader out() const { return Reader(*this / "out"); }

    [[nodiscard]] std::ptrdiff_t entries() const {
        return std::distance(fs::directory_iterator(path()), fs::directory_iterator());
    }

    /// Checks that the merge is refused with each of `texts`, and leaves nothing behind.
    void check_refused(const std::vector<std::string>& names, ErrorCode code,
                       std::initializer_list<std::string> texts,
                       const MergeOptions& options = {}) const {
        const std::ptrdiff_t before = entries();
        for (const std::string& text : texts) {
            check_error(code, text, [&] { merge(names, options); });
        }
        CHECK(entries() == before);
    }
};

Histories without_ids(Histories histories) {
    for (History& history : histories) {
        history.id.reset();
    }
    return sorted(histories);
}

TEST_CASE("filter writes the model's answer, with its batches, empty histories and count") {
    for_each_model(30, {}, [](const Model& model, sim::Random& random) {
        const Folder dir;
        for (int round = 0; round < 5; ++round) {
            const Query query = model.random_query(random);
            INFO(describe(query));
            const Counts counts =
                filter(model.reader().path(), dir / "out", query, {.force = true}).counts;
            const Histories expected = model.answer(query);
            const bool cut = query.skip != 0 || query.limit;
            REQUIRE(counts.histories == model.finished(query));
            REQUIRE(content(dir.out()) == sorted(cut ? with_records(expected) : expected));
            REQUIRE(dir.out().verify().state == State::closed);
            if (query.order == Order::key) {
                REQUIRE(collect(dir.out()) == with_records(expected));
            }
        }
    });
}

TEST_CASE("an ordered merge of one log sorts it and keeps its digest") {
    for_each_model(12, {.repeats = false}, [](const Model& model, sim::Random& /*random*/) {
        const Folder dir;
        dir.merge({model.reader().path()}, {.ordered = true});
        CHECK(collect(dir.out()) == with_records(model.answer({.order = Order::key})));
        CHECK(content(dir.out()) == sorted(model.answer({})));
        CHECK(dir.out().digest() == model.reader().digest());
    });
}

TEST_CASE("a log that is split by rank and merged again is the same log") {
    for_each_model(12, {.repeats = false}, [](const Model& model, sim::Random& random) {
        const Folder dir;
        filter(model.reader().path(), dir / "a", {.rank = Range{0}});
        filter(model.reader().path(), dir / "b", {.rank = Range{1, 2}});
        filter(model.reader().path(), dir / "c", {.rank = Range{3, 9}});
        const bool ordered = random.one_in(2);
        CHECK(dir.merge({"c", "a", "b"}, {.ordered = ordered}).counts.histories ==
              model.finished({}));
        CHECK(content(dir.out()) == sorted(model.answer({})));
        CHECK((!ordered || collect(dir.out()) == collect(dir.out(), {.order = Order::key})));
    });
}

TEST_CASE("renumbering keeps every history whole, and leaves no ID twice in a batch") {
    for (std::uint64_t seed = 1; seed <= 24; ++seed) {
        INFO("seed ", seed);
        const Folder dir;
        Histories all = Model(dir / "a", {.seed = seed}).answer({});
        const Histories more = Model(dir / "b", {.seed = seed, .first_serial = 100000}).answer({});
        all.insert(all.end(), more.begin(), more.end());
        dir.merge({"a", "b"}, {.ordered = seed % 2 == 0, .renumber = true});
        CHECK(without_ids(content(dir.out())) == without_ids(all));
        const Verification verified = dir.out().verify();
        CHECK(verified.state == State::closed);
        CHECK(verified.repeats == 0);
    }
}

TEST_CASE("renumbering shifts each input to follow the one before, and says by how much") {
    const Folder dir;
    write_blocks(dir / "a", 2, 2);
    write_blocks(dir / "b", 2, 1);
    dir.merge({"a", "b"}, {.renumber = true});
    const Histories all = content(dir.out());
    CHECK(all.front() == History{0, 2, {0}});
    CHECK(all[20] == History{0, 22, {0}});
    CHECK(all.back() == History{0, 31});
    CHECK(dir.out().attributes().at("hlog.source.1.id_shift") == Attribute(std::int64_t{20}));
}

TEST_CASE("merge refuses a repeated ID by its number and files, even that of an empty history") {
    const Folder dir;
    write_blocks(dir / "a", 0, 2);
    write_blocks(dir / "b", 0, 1);
    write_blocks(dir / "c", 19, 1);
    dir.check_refused({"a", "b"}, ErrorCode::mismatch,
                      {"history 0 ", "/a and", "/b;", "--renumber"});
    dir.check_refused({"a", "c"}, ErrorCode::mismatch, {"history 19 ", "/c;"}, {.ordered = true});
    write_blocks(dir / "b", 4, 1, {.mode = Mode::resume});
    dir.check_refused({"b"}, ErrorCode::mismatch, {"history 4 ", "twice in"});
}

TEST_CASE("a repeat is found among IDs that are too many and too sparse for memory") {
    const Folder dir;
    Writer<Row> log(dir / "a", {.sync_on_close = false});
    for (std::uint64_t i = 0; i < 100000; ++i) {
        log.append(make_row(i * 7919 % 100000 * 1000, 0));
    }
    log.close();
    write_blocks(dir / "b", 5001, 1);
    write_blocks(dir / "c", 5000, 1);
    MergeOptions options{.memory_bytes = 1 << 20};
    dir.check_refused({"a", "c"}, ErrorCode::mismatch, {"history 5000 "}, options);
    CHECK(dir.merge({"a", "b"}, options).counts.histories == 100010);
}

TEST_CASE("merge refuses differing schemas by the field") {
    const Folder dir;
    write_blocks(dir / "a", 0, 1);
    std::vector<Field> fields = schema_of<Row>().fields();
    fields.back().unit = "mm";
    RawWriter(dir / "b", Schema(fields)).close();
    dir.check_refused({"a", "b"}, ErrorCode::mismatch, {"'x'", "/b differ"});
}

TEST_CASE("merge refuses a repeated seed by file, even after an earlier merge") {
    const Folder dir;
    write_blocks(dir / "a", 0, 1, {.attributes = {{"seed", std::uint64_t{7}}}});
    write_blocks(dir / "b", 10, 1, {.attributes = {{"seed", std::uint64_t{8}}}});
    write_blocks(dir / "c", 20, 1, {.attributes = {{"seed", std::int64_t{7}}}});
    dir.check_refused({"a", "b", "c"}, ErrorCode::mismatch, {"/a and", "/c have the same seed 7"});
    dir.merge({"a", "b"}, {}, "ab");
    dir.check_refused({"ab", "c"}, ErrorCode::mismatch, {"same seed 7"}, {.renumber = true});
    CHECK(dir.merge({"ab", "c"}, {.allow_same_seed = true}).counts.histories == 30);
}

TEST_CASE("parts of one log may share its seed, unless they are renumbered") {
    const Folder dir;
    write_blocks(dir / "a", 0, 2, {.attributes = {{"seed", std::uint64_t{7}}}});
    filter(dir / "a", dir / "low", {.history = Range{0, 4}});
    filter(dir / "a", dir / "high", {.history = Range{5, 99}});
    dir.check_refused({"low", "a"}, ErrorCode::mismatch, {"same seed"}, {.renumber = true});
    dir.merge({"low", "high"});
    CHECK(dir.out().digest() == Reader(dir / "a").digest());
}

TEST_CASE("damaged input is refused by file, and salvaging drops the lost block's count") {
    const Folder dir;
    write_blocks(dir / "a", 0, 1);
    write_blocks(dir / "b", 10, 3);
    damage_block(dir / "b", 1);
    for (const bool ordered : {false, true}) {
        dir.check_refused({"a", "b"}, ErrorCode::damaged, {"/b: block 2", "--salvage"},
                          {.ordered = ordered});
        const Query query{.order = ordered ? Order::key : Order::stored};
        check_error(ErrorCode::damaged, "/b: block 2",
                    [&] { filter(dir / "b", dir / "x", query); });
        CHECK(filter(dir / "b", dir / "out", query, {.salvage = true}).counts.histories == 20);
        const Rewritten result =
            dir.merge({"a", "b"}, {.ordered = ordered, .force = true, .salvage = true});
        CHECK(result.counts.histories == 30);
        CHECK(result.counts.records == 15);
        CHECK(result.inputs[1].damage().size() == 1);
        CHECK(dir.out().attributes().at("hlog.source.1.state") == Attribute("damaged"));
        fs::remove(dir / "out");
    }
}

TEST_CASE("an unknown count or grouping in one input is unknown in the output") {
    const Folder dir;
    write_blocks(dir / "a", 0, 1);
    write_blocks(dir / "b", 10, 1, {.histories_known = false});
    CHECK_FALSE(dir.merge({"a", "b"}).counts.histories.has_value());

    filter(dir / "a", dir / "grouped", {}, {.fields = {"serial"}});
    RawWriter flat(dir / "flat", Reader(dir / "grouped").schema(), {.grouping_known = false});
    const std::array<std::uint32_t, 3> serials{1, 2, 3};
    flat.append_each(serials.data(), serials.size());
    flat.append_unnamed(100);
    flat.close();
    CHECK(filter(dir / "flat", dir / "some", {.where = "serial > 1"}).counts.histories == 100);
    const Counts counts = dir.merge({"grouped", "some"}, {.ordered = true, .force = true}).counts;
    CHECK(counts.histories == 110);
    CHECK(counts.records == 7);
    CHECK_FALSE(dir.out().grouping_known());
}

TEST_CASE("filter keeps chosen fields and parts of fields") {
    const Folder dir;
    write_blocks(dir / "a", 0, 1);
    filter(dir / "a", dir / "out", {.where = "serial >= 4"}, {.fields = {"x", "u[0]", "id"}});
    const Schema expected({{.name = "x", .type = Type::float32, .unit = "cm"},
                           {.name = "u[0]", .type = Type::int16},
                           {.name = "id", .type = Type::uint64, .key = true}});
    CHECK(dir.out().schema().difference(expected).value_or("") == "");
    CHECK(dir.out().count({.where = "u[0] == id % 5 && x == id / 8.0"}).records == 3);
    CHECK(dir.out().count().histories == 10);
}

TEST_CASE("the output says where it came from") {
    const Folder dir;
    write_blocks(dir / "a", 0, 1, {.attributes = {{"code", "slab"}, {"host", "one"}}});
    write_blocks(dir / "b", 10, 2, {.attributes = {{"code", "slab"}, {"host", "two"}}});
    dir.merge({"a", "b"}, {}, "ab");
    filter(dir / "ab", dir / "out", {.batch = Range{0, 3}, .where = "x > 1"});
    const Attributes attributes = dir.out().attributes();
    CHECK(attributes.at("code") == Attribute("slab"));
    CHECK_FALSE(attributes.contains("host"));
    CHECK(attributes.at("hlog.made_by") == Attribute("filter"));
    CHECK(attributes.at("hlog.selection") == Attribute("batch 0..3, where x > 1"));
    CHECK(attributes.at("hlog.source.0.path") == Attribute((dir / "ab").string()));
    CHECK(attributes.at("hlog.source.0.histories") == Attribute(std::uint64_t{30}));
    CHECK(attributes.at("hlog.source.0.attribute.hlog.source.1.attribute.host") ==
          Attribute("two"));
}

TEST_CASE("an output replaces a file only by force and when complete, and never an input") {
    const Folder dir;
    write_blocks(dir / "a", 0, 2);
    write_blocks(dir / "out", 0, 1);
    dir.check_refused({"a"}, ErrorCode::exists, {"/out already exists", "--force"});
    fs::create_symlink(dir / "out", dir / "alias");
    dir.check_refused({"alias"}, ErrorCode::invalid_argument, {"also an input"}, {.force = true});
    const auto cancel = [](std::uint64_t, std::uint64_t) {
        throw Error(ErrorCode::aborted, "stop");
    };
    dir.check_refused({"a"}, ErrorCode::aborted, {"stop"}, {.force = true, .progress = cancel});
    CHECK(dir.out().count().histories == 10);
    dir.merge({"a"}, {.force = true}, "alias");
    CHECK(dir.out().count().histories == 20);
    CHECK(dir.entries() == 3);
    check_error(ErrorCode::not_found, "/no/out", [&] { dir.merge({"a"}, {}, "no/out"); });
    check_error(ErrorCode::invalid_argument, "regular file", [&] { OutputFile(dir.path(), true); });
}

TEST_CASE("an output does not replace a file that appeared while it was being written") {
    const Folder dir;
    OutputFile output(dir / "out", false);
    std::ofstream(output.path()) << "ours";
    std::ofstream(dir / "out") << "theirs";
    check_error(ErrorCode::exists, "already exists", [&] { output.commit(); });
    CHECK(fs::file_size(dir / "out") == 6);
}

TEST_CASE("an output does not replace a log that is still being written") {
    const Folder dir;
    write_blocks(dir / "a", 0, 1);
    const Writer<Row> running(dir / "out");
    dir.check_refused({"a"}, ErrorCode::busy, {"/out is being written"}, {.force = true});
}

}  // namespace
}  // namespace hlog::test
