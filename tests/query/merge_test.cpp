#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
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

/// 100 histories of one record, with `e` from 0 to 99, in four batches.
void write_keyless(const fs::path& path, Options options = {}) {
    options.sync_on_close = false;
    RawWriter log(path, Schema({{.name = "e"}}), options);
    for (std::uint64_t history = 0; history < 100; ++history) {
        if (history / 25 != log.batch()) {
            log.set_batch(history / 25);
        }
        const auto e = static_cast<double>(history);
        log.append_each(&e, 1);
    }
    log.close();
}

/// Rewrites an output that has no key as release 1.0 made it: with provenance, but no lineage.
void remove_lineage(const fs::path& path) {
    const Reader reader(path);
    Attributes attributes = reader.attributes();
    attributes.erase("hlog.lineage");
    RawWriter log(path, reader.schema(),
                  {.mode = Mode::replace,
                   .sync_on_close = false,
                   .histories_known = reader.count().histories.has_value()});
    Scan scan = reader.scan({.order = Order::batch, .empty_histories = true});
    while (const Chunk* chunk = scan.next()) {
        if (chunk->batch != log.batch()) {
            log.set_batch(chunk->batch);
        }
        log.append_each(chunk->data.data(), chunk->records);
        log.append_unnamed(chunk->unnamed);
    }
    log.close(attributes);
}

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

TEST_CASE("the seed check covers every run, even after a filter or a merge") {
    const Folder dir;
    write_blocks(dir / "a", 0, 1, {.attributes = {{"seed", std::uint64_t{1}}}});
    write_blocks(dir / "a", 10, 1, {.mode = Mode::resume, .attributes = {{"seed", 2.0}}});
    write_blocks(dir / "a", 20, 1, {.mode = Mode::resume, .attributes = {{"seed", "three"}}});
    write_blocks(dir / "one", 30, 1, {.attributes = {{"seed", std::int64_t{1}}}});
    write_blocks(dir / "two", 40, 1, {.attributes = {{"seed", std::int64_t{2}}}});
    write_blocks(dir / "four", 50, 1, {.attributes = {{"seed", std::int64_t{4}}}});
    filter(dir / "a", dir / "filtered", {.where = "x > 1"});
    CHECK(dir.merge({"filtered", "four"}, {}, "merged").counts.histories == 40);
    for (const std::string name : {"a", "filtered", "merged"}) {
        dir.check_refused({name, "one"}, ErrorCode::mismatch, {"/one have the same seed 1"});
        dir.check_refused({name, "two"}, ErrorCode::mismatch, {"/two have the same seed 2"});
    }
}

TEST_CASE("merge refuses two inputs that hold the same histories, unless it is told to accept") {
    const Folder dir;
    write_keyless(dir / "a");
    write_keyless(dir / "b");
    fs::copy_file(dir / "a", dir / "copy");
    filter(dir / "a", dir / "low", {.where = "e < 50"});
    filter(dir / "a", dir / "high", {.where = "e >= 50"});
    filter(dir / "high", dir / "top", {.batch = Range{3}});
    CHECK(dir.merge({"a", "b"}, {}, "ab").counts.histories == 200);
    const std::vector<std::vector<std::string>> pairs{{"low", "high"}, {"a", "a"},  {"a", "copy"},
                                                      {"ab", "a"},     {"ab", "b"}, {"ab", "top"},
                                                      {"low", "top"}};
    for (const std::vector<std::string>& pair : pairs) {
        dir.check_refused(pair, ErrorCode::mismatch,
                          {"/" + pair[0] + " and", "/" + pair[1] + " go back", "--allow-overlap"});
    }
    const Rewritten result = dir.merge({"low", "high"}, {.allow_overlap = true});
    CHECK(result.counts.histories == 200);
    REQUIRE(result.notes.size() == 1);
    CHECK(result.notes[0].ends_with("count twice"));
}

TEST_CASE("renumbering does not hide that two inputs hold the same histories") {
    const Folder dir;
    write_blocks(dir / "a", 0, 2);
    write_blocks(dir / "b", 0, 1);
    filter(dir / "a", dir / "low", {.where = "serial < 4"});
    filter(dir / "a", dir / "high", {.where = "serial >= 4"});
    dir.merge({"a", "b"}, {.renumber = true}, "ab");
    filter(dir / "ab", dir / "was-a", {.history = Range{0, 19}});
    filter(dir / "ab", dir / "was-b", {.history = Range{20, 29}});
    for (const bool renumber : {false, true}) {
        for (const auto& pair : {std::vector<std::string>{"low", "high"}, {"was-b", "b"}}) {
            dir.check_refused(pair, ErrorCode::mismatch, {"--allow-overlap"},
                              {.renumber = renumber});
        }
    }
    CHECK(dir.merge({"was-a", "b"}, {.renumber = true}, "x").counts.histories == 30);
    CHECK(dir.merge({"was-b", "was-a"}).counts.histories == 30);
}

TEST_CASE(
    "parts that hold different histories of a log without a key merge, at once or in stages") {
    const Folder dir;
    write_keyless(dir / "a");
    const std::vector<std::array<Query, 3>> cuts{
        {{{.batch = Range{0}}, {.batch = Range{1, 2}}, {.batch = Range{3, 9}}}},
        {{{.share = {0, 2}}, {.share = {2, 4}}, {.share = {3, 4}}}},
        {{{.batch = Range{0}},
          {.batch = Range{1, 3}, .share = {0, 2}},
          {.batch = Range{1, 3}, .share = {1, 2}}}},
        {{{.limit = 30}, {.skip = 30, .limit = 30}, {.skip = 60}}}};
    for (const auto& [first, second, third] : cuts) {
        const std::string selection = describe(second);  // Clang 14 cannot capture `second`.
        INFO(selection);
        filter(dir / "a", dir / "1", first, {.force = true});
        filter(dir / "a", dir / "2", second, {.force = true});
        filter(dir / "a", dir / "3", third, {.force = true});
        dir.merge({"1", "3"}, {.force = true}, "13");
        for (const auto& inputs : {std::vector<std::string>{"3", "1", "2"}, {"13", "2"}}) {
            const Rewritten result = dir.merge(inputs, {.force = true});
            CHECK(result.counts.records == 100);
            CHECK(result.counts.histories == (first.limit ? std::nullopt : std::optional(100U)));
            CHECK(result.notes.empty());
        }
        dir.check_refused({"13", "2", "3"}, ErrorCode::mismatch, {"/13 and", "/3 go back"},
                          {.force = true});
    }
}

TEST_CASE("ranks of one log merge without their key, unless a rank comes twice") {
    for_each_model(6, {.repeats = false}, [](const Model& model, sim::Random& /*random*/) {
        const Folder dir;
        const FilterOptions keyless{.fields = {"serial"}};
        const Counts first =
            filter(model.reader().path(), dir / "a", {.rank = Range{0}}, keyless).counts;
        filter(model.reader().path(), dir / "b", {.rank = Range{1, 9}}, keyless);
        filter(model.reader().path(), dir / "all", {}, keyless);
        if (first.records != 0) {
            dir.check_refused({"a", "all"}, ErrorCode::mismatch, {"--allow-overlap"});
        }
        CHECK(dir.merge({"a", "b"}).counts.histories == model.finished({}));
    });
}

TEST_CASE("logs that only copied the attributes of a filtered log are independent") {
    const Folder dir;
    write_keyless(dir / "source");
    filter(dir / "source", dir / "part", {.where = "e < 50"});
    write_keyless(dir / "a", {.attributes = Reader(dir / "part").attributes()});
    write_keyless(dir / "b", {.attributes = Reader(dir / "part").attributes()});
    CHECK(dir.merge({"a", "b", "part"}).counts.histories == 300);
}

TEST_CASE("the parts that release 1.0 cut are told apart by their provenance") {
    const Folder dir;
    write_keyless(dir / "a");
    const auto cut = [&](const std::string& name, const Query& query) {
        filter(dir / "a", dir / name, query);
        remove_lineage(dir / name);
    };
    cut("low", {.where = "e < 50"});
    cut("high", {.where = "e >= 50"});
    cut("first", {.share = {0, 2}, .where = "e != 3"});
    cut("second", {.share = {1, 2}});
    cut("head", {.where = "e > 5", .limit = 10});
    cut("tail", {.where = "e > 5", .skip = 10});
    filter(dir / "a", dir / "new", {.share = {1, 2}});
    filter(dir / "first", dir / "again", {.where = "e > 9"});
    remove_lineage(dir / "again");
    for (const auto& pair :
         {std::vector<std::string>{"low", "high"}, {"low", "a"}, {"second", "new"}}) {
        dir.check_refused(pair, ErrorCode::mismatch, {"--allow-overlap"});
    }
    for (const auto& pair :
         {std::vector<std::string>{"first", "second"}, {"first", "new"}, {"again", "second"}}) {
        CHECK(dir.merge(pair, {.force = true}).counts.histories == 100);
    }
    CHECK(dir.merge({"head", "tail"}, {.force = true}).counts.records == 94);
}

TEST_CASE("an input of a merge by release 1.0 is known by its path, unless it was written anew") {
    const Folder dir;
    write_keyless(dir / "a");
    write_keyless(dir / "b");
    dir.merge({"a", "b"}, {}, "ab");
    remove_lineage(dir / "ab");
    dir.check_refused({"ab", "b"}, ErrorCode::mismatch, {"/b go back"});
    write_keyless(dir / "b", {.mode = Mode::replace});
    CHECK(dir.merge({"ab", "b"}).counts.histories == 300);
}

TEST_CASE("merge names the attributes that differ, but not those that are meant to") {
    const Folder dir;
    const auto write = [&](const char* name, std::uint64_t seed, Attributes attributes) {
        attributes.insert({{"seed", seed}, {"code", "slab"}, {"cutoff", std::nan("")}});
        write_blocks(dir / name, seed * 10, 1, {.attributes = attributes});
    };
    write("a", 0, {{"thickness_cm", 5.0}});
    write("b", 1, {{"thickness_cm", std::int64_t{5}}});
    write("c", 2, {{"thickness_cm", 20.0}, {"shield", "lead"}});
    CHECK(dir.merge({"a", "b"}, {}, "ab").notes.empty());
    const Rewritten result = dir.merge({"ab", "c"});
    CHECK(result.differing_attributes == std::vector<std::string>{"shield", "thickness_cm"});
    REQUIRE(result.notes.size() == 1);
    CHECK(result.notes[0].find("'shield', 'thickness_cm'") != std::string::npos);
}

TEST_CASE("parts of one log may share its seed, unless they are renumbered") {
    const Folder dir;
    write_blocks(dir / "a", 0, 2, {.attributes = {{"seed", std::uint64_t{7}}}});
    filter(dir / "a", dir / "low", {.history = Range{0, 4}});
    filter(dir / "a", dir / "high", {.history = Range{5, 99}});
    dir.check_refused({"low", "a"}, ErrorCode::mismatch, {"same histories"}, {.renumber = true});
    dir.check_refused({"low", "high"}, ErrorCode::mismatch, {"same seed"}, {.renumber = true});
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
    const Rewritten unknown = dir.merge({"a", "b"});
    CHECK_FALSE(unknown.counts.histories.has_value());
    CHECK(unknown.notes.at(0).ends_with("/b is"));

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
