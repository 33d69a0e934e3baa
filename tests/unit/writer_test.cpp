#include <hlog/writer.hpp>

#include <algorithm>
#include <fstream>
#include <random>
#include <thread>

#include <hlog/limits.hpp>

#include "support/errors.hpp"
#include "support/records.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

const Options small{.block_bytes = 4096, .extent_bytes = 16384, .sync_on_close = false};

void check_sound(const Reader& reader, std::uint64_t records, std::uint64_t histories) {
    const Verification verified = reader.verify();
    for (const Damage& damage : verified.damage) {
        FAIL_CHECK(damage.message);
    }
    CHECK(verified.counts.records == records);
    CHECK(verified.counts.histories == histories);
}

}  // namespace

TEST_CASE("a log with nothing in it is closed and valid") {
    const TempDir dir;
    Writer<Hit>(dir / "a").close();
    const Reader reader(dir / "a");
    CHECK(reader.state() == State::closed);
    check_sound(reader, 0, 0);
    CHECK(read_all<Hit>(reader).empty());
}

TEST_CASE("histories of any length and order come back whole, and can be looked up") {
    for (const std::uint64_t spread :
         {std::uint64_t{1}, std::uint64_t{7}, std::uint64_t{1} << 50}) {
        const TempDir dir;
        std::mt19937_64 random(spread);
        std::vector<std::uint64_t> ids(3000);
        std::generate(ids.begin(), ids.end(), [&, i = 0]() mutable { return i++ * spread; });
        const auto length = [&](std::uint64_t id) -> std::uint32_t {
            return id == 100 * spread ? 2000 : id / spread % 4;
        };
        std::vector<Hit> expected;
        for (const std::uint64_t id : ids) {
            const auto hits = hits_of(id, length(id));
            expected.insert(expected.end(), hits.begin(), hits.end());
        }
        std::shuffle(ids.begin() + 1000, ids.end(), random);
        Writer<Hit> log(dir / "a", small);
        for (const std::uint64_t id : ids) {
            const auto hits = hits_of(id, length(id));
            hits.size() == 1 ? log.append(hits[0]) : log.append(id, hits);
        }
        log.close();

        const Reader reader(dir / "a");
        check_sound(reader, expected.size(), ids.size());
        CHECK(read_all<Hit>(reader, {.order = Order::key}) == expected);
        for (const std::uint64_t i : {0, 1, 100, 999, 1002, 2999}) {
            CHECK(reader.history<Hit>(i * spread) == hits_of(i * spread, length(i * spread)));
            CHECK(reader.count({.history = Range{i * spread}}).histories == 1);
        }
    }
}

TEST_CASE("clustered keys sort stably, and equal IDs stay separate histories") {
    const TempDir dir;
    Writer<Hit> log(dir / "a");
    log.append(9, hits_of(9, 2));
    log.append(hits_of(UINT64_MAX, 1)[0]);
    log.append(9, hits_of(9, 3));
    log.append(0, hits_of(0, 1));
    log.append(9, {});
    log.close();

    const Reader reader(dir / "a");
    Scan scan = reader.scan();
    const Chunk* chunk = scan.next();
    CHECK(std::vector(chunk->lengths.begin(), chunk->lengths.end()) ==
          std::vector<std::uint32_t>{1, 2, 3, 1});
    const Verification verified = reader.verify();
    CHECK(verified.state == State::closed);
    CHECK(verified.repeats == 2);
    REQUIRE(verified.repeated.size() == 1);
    CHECK(verified.repeated[0].id == 9);
}

TEST_CASE("an index of several levels leads to every block") {
    const TempDir dir;
    Writer<Hit> log(dir / "a", small);
    for (std::uint64_t id = 0; id < 5000; ++id) {
        log.append(hits_of(id, 1)[0]);
        log.flush();
    }
    log.close();
    const Reader reader(dir / "a");
    check_sound(reader, 5000, 5000);
    CHECK(reader.count().blocks == 5000);
    CHECK(reader.count({.history = Range{4321}}).blocks == 1);
}

TEST_CASE("the digest depends on the histories, not on how they were written") {
    const TempDir dir;
    const auto digest = [&](Options options, bool backwards, std::uint64_t empty) {
        options.mode = Mode::replace;
        Writer<Hit> log(dir / "a", options);
        for (std::uint64_t i = 0; i < 500 + empty; ++i) {
            const std::uint64_t id = backwards && i < 500 ? 499 - i : i;
            log.append(id, hits_of(id, id < 500 ? id % 3 : 0));
        }
        log.close();
        return Reader(dir / "a").digest();
    };
    CHECK(digest({}, false, 0) == digest(small, true, 0));
    CHECK(digest({}, false, 0) != digest({}, false, 1));
}

TEST_CASE("threads append at once, each through its own appender") {
    const TempDir dir;
    Options options = small;
    options.threads = 3;
    Writer<Hit> log(dir / "a", options);
    std::vector<std::thread> threads;
    threads.reserve(3);
    for (std::uint64_t thread = 0; thread < 3; ++thread) {
        threads.emplace_back([&log, thread] {
            Appender<Hit> appender = log.appender(thread);
            for (std::uint64_t id = thread; id < 30000; id += 3) {
                appender.append(id, hits_of(id, id % 2 + 1));
                if (id % 9001 == 0) {
                    appender.sync();
                }
            }
        });
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
    check_error(ErrorCode::invalid_argument, "no appender 3", [&] { (void)log.appender(3); });
    log.close();
    check_sound(Reader(dir / "a"), 45000, 30000);
}

TEST_CASE("a destroyed writer leaves an unclosed log, which resumes where it stopped") {
    const TempDir dir;
    {
        Writer<Hit> log(dir / "a", {.attributes = {{"seed", 1}, {"note", "first"}}});
        log.append(3, {});
        log.append(8, hits_of(8, 2));
    }
    CHECK(Reader(dir / "a").state() == State::unclosed);
    Writer<Hit> log(dir / "a", {.mode = Mode::resume, .attributes = {{"note", "second"}}});
    CHECK(log.resumed_histories() == 2);
    CHECK((log.done(3) && log.done(8) && !log.done(4)));
    log.append_each(hits_of(4, 1));
    log.close({{"k", 1.25}, {"blob", Bytes{std::byte{0}}}});

    const Reader reader(dir / "a");
    check_sound(reader, 3, 3);
    CHECK(reader.runs().at(0).end == RunInfo::End::recovered);
    CHECK(reader.attributes() ==
          Attributes{{"seed", 1}, {"note", "second"}, {"k", 1.25}, {"blob", Bytes{std::byte{0}}}});
}

TEST_CASE("a refused call changes nothing") {
    const TempDir dir;
    Writer<Hit> log(dir / "a");
    log.set_batch(2);
    log.append(1, hits_of(1, 2));
    check_error(ErrorCode::invalid_argument, "has the key 5",
                [&] { log.append(4, hits_of(5, 1)); });
    check_error(ErrorCode::invalid_argument, "never decrease", [&] { log.set_batch(1); });
    check_error(ErrorCode::exists, "already exists", [&] { Writer<Hit>(dir / "a"); });
    check_error(ErrorCode::busy, "another job",
                [&] { Writer<Hit>(dir / "a", {.mode = Mode::replace}); });
    check_error(ErrorCode::busy, "another job", [&] { recover(dir / "a"); });
    log.close();
    for (int i = 0; i < 1000; ++i) {
        check_error(ErrorCode::invalid_argument, "closed", [&] { log.append(Hit{}); });
    }
    CHECK(read_all<Hit>(Reader(dir / "a"), {.batch = Range{2}}) == hits_of(1, 2));
    CHECK(std::distance(std::filesystem::directory_iterator(dir.path()), {}) == 1);
}

TEST_CASE("opening names what is wrong") {
    const TempDir dir;
    const Attributes huge{{"x", Bytes(limits::attribute_bytes)}};
    std::ofstream(dir / "text") << "not a log";
    RawWriter(dir / "other", Schema({{.name = "x"}})).close();
    const Options resume{.mode = Mode::resume};
    check_error(ErrorCode::not_found, "directory", [&] { Writer<Hit>(dir / "no/a"); });
    check_error(ErrorCode::not_found, "No such file", [&] { Writer<Hit>(dir / "a", resume); });
    check_error(ErrorCode::not_a_log, "not an hlog", [&] { Writer<Hit>(dir / "text", resume); });
    check_error(ErrorCode::not_a_log, "not an hlog", [&] { Reader(dir / "text"); });
    check_error(ErrorCode::not_a_log, "a directory", [&] { Reader(dir.path()); });
    check_error(ErrorCode::mismatch, "'history'", [&] { Writer<Hit>(dir / "other", resume); });
    check_error(ErrorCode::mismatch, "no field 'history'",
                [&] { read_all<Hit>(Reader(dir / "other")); });
    check_error(ErrorCode::limit, "16 MiB", [&] { Writer<Hit>(dir / "a", {.attributes = huge}); });
    check_error(ErrorCode::invalid_argument, "block_bytes",
                [&] { Writer<Hit>(dir / "a", {.block_bytes = 1}); });
    CHECK(std::filesystem::file_size(dir / "text") == 9);
    CHECK(!std::filesystem::exists(dir / "a"));
}

TEST_CASE("a history over 1 GiB is refused before it is read") {
    const TempDir dir;
    RawWriter log(dir / "a", schema_of<Hit>());
    check_error(ErrorCode::limit, "1 GiB", [&] { log.append(1, nullptr, std::size_t{1} << 40); });
}

TEST_CASE("close_after keeps what was appended when the work throws") {
    const TempDir dir;
    Writer<Hit> log(dir / "a");
    check_error(ErrorCode::aborted, "lost particle", [&] {
        log.close_after([&] {
            log.append(1, hits_of(1, 3));
            throw std::runtime_error("lost particle");
        });
    });
    const Reader reader(dir / "a");
    CHECK(reader.state() == State::unclosed);
    CHECK(reader.writer() == Liveness::gone);
    CHECK(read_all<Hit>(reader) == hits_of(1, 3));
}

TEST_CASE("records of every small size, appended one by one, come back byte for byte") {
    const TempDir dir;
    for (std::size_t size = 1; size <= 144; ++size) {
        CAPTURE(size);
        constexpr std::size_t count = 600;
        Bytes written(count * size);
        std::generate(written.begin(), written.end(),
                      [random = std::mt19937(size)]() mutable { return std::byte(random()); });
        const auto path = dir / std::to_string(size);
        RawWriter log(path, Schema{{.name = "bytes", .type = Type::uint8, .shape = {size}}}, small);
        for (std::size_t i = 0; i < count; ++i) {
            log.append(&written[i * size]);
        }
        log.close();

        Bytes found;
        Scan scan = Reader(path).scan();
        while (const Chunk* chunk = scan.next()) {
            found.insert(found.end(), chunk->data.begin(), chunk->data.end());
        }
        CHECK(found == written);
    }
}

TEST_CASE("the largest record, with more columns than get bounds, round-trips") {
    const TempDir dir;
    const Schema schema({{.name = "v", .type = Type::uint8, .shape = {limits::record_bytes}}});
    Bytes records(3 * limits::record_bytes);
    std::mt19937 random(1);
    std::generate(records.begin(), records.end(), [&] { return static_cast<std::byte>(random()); });
    RawWriter log(dir / "a", schema, small);
    log.append(records.data());
    log.append(0, &records[limits::record_bytes], 2);
    log.append(0, nullptr, 0);
    log.close();

    const Reader reader(dir / "a");
    check_sound(reader, 3, 3);
    CHECK(reader.bounds().size() == limits::bounded_columns);
    Bytes found(records.size());
    CHECK(reader.read(schema, found) == 3);
    CHECK((found == records));
}

}  // namespace hlog::test
