#include <doctest/doctest.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <new>
#include <numeric>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <hlog/hlog.h>
#include <hlog/reader.hpp>

#include "c/call.hpp"
#include "support/temp_dir.hpp"

namespace {

std::size_t failing_bytes = SIZE_MAX;  // A block buffer of this size cannot be had.

}  // namespace

void* operator new(std::size_t bytes, std::align_val_t alignment) {
    void* memory = nullptr;
    if (bytes >= failing_bytes ||
        ::posix_memalign(&memory, static_cast<std::size_t>(alignment), bytes) != 0) {
        throw std::bad_alloc();
    }
    return memory;
}

void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
    std::free(memory);
}

void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
    std::free(memory);
}

namespace {

struct Hit {
    std::uint64_t history;
    double energy;
};

hlog_field field(const char* name, hlog_type type, std::size_t offset, bool key = false) {
    hlog_field made{};
    made.name = name;
    made.type = type;
    made.offset = offset;
    made.key = key;
    return made;
}

void ok(hlog_status status) {
    REQUIRE_MESSAGE(status == HLOG_OK, std::string(hlog_message()));
}

void refused(hlog_status expected, const char* text, hlog_status status) {
    const std::string message = hlog_message();
    CHECK(status == expected);
    CHECK_MESSAGE(message.find(text) != std::string::npos, message);
}

struct CLog {
    CLog() {
        const hlog_field fields[] = {field("history", HLOG_UINT64, 0, true),
                                     field("energy", HLOG_FLOAT64, offsetof(Hit, energy))};
        ok(hlog_schema_create(fields, 2, sizeof(Hit), &schema));
        options.sync_on_close = false;
    }
    ~CLog() {
        hlog_scan_free(scan);
        hlog_reader_free(reader);
        hlog_writer_free(log);
        hlog_schema_free(schema);
    }

    hlog_status open() {
        hlog_writer_free(log);
        return hlog_writer_open(path.c_str(), schema, &options, &log);
    }

    /// Histories 0 to 9, history i with i % 3 records.
    void write_ten() {
        ok(open());
        for (std::uint64_t id = 0; id < 10; ++id) {
            const Hit hits[] = {{id, 1}, {id, 2}};
            ok(hlog_append_history(log, id, hits, id % 3));
        }
    }

    hlog_counts counts(const hlog_query* query = nullptr) {
        hlog_reader_free(reader);
        ok(hlog_reader_open(path.c_str(), nullptr, &reader));
        hlog_counts found{};
        ok(hlog_reader_count(reader, query, &found));
        return found;
    }

    hlog_state state() {
        counts();
        hlog_state found{};
        ok(hlog_reader_state(reader, &found));
        return found;
    }

    hlog::test::TempDir dir;
    std::string path = dir / "c.hlog";
    hlog_options options = HLOG_OPTIONS_INIT;
    hlog_schema* schema = nullptr;
    hlog_writer* log = nullptr;
    hlog_reader* reader = nullptr;
    hlog_scan* scan = nullptr;
};

}  // namespace

TEST_CASE_FIXTURE(CLog, "C: a log that was freed without closing resumes where it stopped") {
    write_ten();
    options.mode = HLOG_RESUME;
    ok(open());
    bool empty_done = false;
    bool later_done = true;
    std::uint64_t resumed = 0;
    ok(hlog_done(log, 9, &empty_done));
    ok(hlog_done(log, 10, &later_done));
    ok(hlog_resumed_histories(log, &resumed));
    CHECK((empty_done && !later_done && resumed == 10));

    const Hit hits[] = {{10, 1}, {11, 1}};
    ok(hlog_append_each(log, hits, 2));
    ok(hlog_append_unnamed(log, 5));
    ok(hlog_sync(log));
    CHECK(state() == HLOG_STATE_UNCLOSED);
    ok(hlog_close(log, nullptr, 0));
    CHECK(state() == HLOG_STATE_CLOSED);
    CHECK(counts().records == 11);
    CHECK(counts().histories == 17);
    refused(HLOG_INVALID_ARGUMENT, "closed", hlog_append(log, hits));
}

TEST_CASE_FIXTURE(CLog, "C: threads append through their own appenders, and roll back by batch") {
    options.threads = 3;
    ok(open());
    for (std::uint64_t batch = 1; batch <= 2; ++batch) {
        std::vector<std::jthread> threads;
        threads.reserve(3);
        for (std::uint64_t thread = 0; thread < 3; ++thread) {
            threads.emplace_back([&, thread] {
                hlog_writer* mine = nullptr;
                hlog_appender(log, thread, &mine);
                for (Hit hit{thread, 1}; hit.history < 3000; hit.history += 3) {
                    hlog_append(mine, &hit);
                }
                hlog_writer_free(mine);
            });
        }
        threads.clear();
        ok(hlog_set_batch(log, batch));
    }
    CHECK(counts().records == 6000);

    hlog_writer* appender = nullptr;
    refused(HLOG_INVALID_ARGUMENT, "thread", hlog_appender(log, 3, &appender));
    ok(hlog_appender(log, 2, &appender));
    refused(HLOG_INVALID_ARGUMENT, "is an appender", hlog_close(appender, nullptr, 0));

    options.mode = HLOG_RESUME;
    options.rollback_to_batch = 0;
    ok(open());
    std::uint64_t batch = 0;
    ok(hlog_batch(log, &batch));
    CHECK(batch == 1);
    CHECK(counts().records == 3000);
}

TEST_CASE_FIXTURE(CLog, "C: a scan gives pieces and whole histories, and outlives its reader") {
    write_ten();
    ok(hlog_flush(log));
    hlog_query query = HLOG_QUERY_INIT;
    query.history = {2, 8};
    CHECK(counts(&query).histories == 7);
    ok(hlog_reader_scan(reader, schema, &query, &scan));
    hlog_reader_free(std::exchange(reader, nullptr));

    Hit first{};
    std::size_t count = 0;
    ok(hlog_scan_read(scan, &first, 1, &count));
    CHECK((count == 1 && first.history == 2 && first.energy == 1));
    std::string histories;
    do {
        const void* records = nullptr;
        ok(hlog_scan_history(scan, &records, &count, nullptr));
        for (std::size_t i = 0; i < count; ++i) {
            histories += std::to_string(static_cast<const Hit*>(records)[i].history);
        }
        histories += ' ';
    } while (count > 0);
    CHECK(histories == "2 4 55 7 88  ");

    query.where = "energy > 1";
    query.limit = 2;
    CHECK(counts(&query).records == 2);
    CHECK(counts(&query).histories == HLOG_NONE);
    query.where = "enrgy > 1";
    hlog_counts unused{};
    refused(HLOG_INVALID_ARGUMENT, "enrgy", hlog_reader_count(reader, &query, &unused));
}

TEST_CASE_FIXTURE(CLog, "C: a reader tells its fields and attributes") {
    const std::uint64_t seed = UINT64_MAX;
    const hlog_attribute given[] = {{"blob", HLOG_UINT8, "\0\1", 2},
                                    {"seed", HLOG_UINT64, &seed, 0},
                                    {"text", HLOG_TEXT, "abc", 2}};
    ok(open());
    ok(hlog_close(log, given, 3));
    counts();

    const hlog_attribute* found = nullptr;
    std::size_t count = 0;
    ok(hlog_reader_attributes(reader, &found, &count));
    REQUIRE(count == 3);
    for (std::size_t i = 0; i < count; ++i) {
        CHECK(std::string(found[i].name) == given[i].name);
        CHECK(found[i].type == given[i].type);
        CHECK(found[i].size == (i == 1 ? 8 : 2));
        CHECK(std::memcmp(found[i].value, given[i].value, found[i].size) == 0);
    }

    const hlog_schema* stored = nullptr;
    const hlog_field* fields = nullptr;
    std::size_t record_bytes = 0;
    ok(hlog_reader_schema(reader, &stored));
    ok(hlog_schema_fields(stored, &fields, &count, &record_bytes));
    REQUIRE(count == 2);
    CHECK((record_bytes == 16 && fields[0].key && fields[1].offset == 8));
    CHECK(std::string(fields[1].name) == "energy");
}

TEST_CASE_FIXTURE(CLog, "C: failures come back as the C++ code with its message") {
    refused(HLOG_NOT_FOUND, "c.hlog", hlog_reader_open(path.c_str(), nullptr, &reader));
    write_ten();
    const Hit hit{1, 1};
    refused(HLOG_INVALID_ARGUMENT, "key", hlog_append_history(log, 2, &hit, 1));
    refused(HLOG_INVALID_ARGUMENT, "'record' is null", hlog_append(log, nullptr));
    refused(HLOG_INVALID_ARGUMENT, "'records' is null", hlog_append_each(log, nullptr, 1));
    refused(HLOG_INVALID_ARGUMENT, "'writer' is null", hlog_flush(nullptr));
    std::jthread([] { CHECK(std::string(hlog_message()).empty()); }).join();

    const hlog_attribute wrong{"flag", HLOG_BOOLEAN, "", 1};
    refused(HLOG_ABORTED, "'flag' is not of type", hlog_close(log, &wrong, 1));
    CHECK(counts().histories == 10);
    refused(HLOG_EXISTS, "c.hlog", open());
    CHECK(log == nullptr);

    const hlog_field absent = field("weight", HLOG_FLOAT64, 0);
    hlog_schema_free(schema);
    ok(hlog_schema_create(&absent, 1, 8, &schema));
    refused(HLOG_MISMATCH, "weight", hlog_reader_scan(reader, schema, nullptr, &scan));
}

TEST_CASE_FIXTURE(CLog, "C: options from a later header work unless they ask for something new") {
    struct {
        hlog_options known = HLOG_OPTIONS_INIT;
        std::uint64_t later = 1;
    } grown;
    grown.known.size = sizeof(grown);
    refused(HLOG_UNSUPPORTED, "newer", hlog_writer_open(path.c_str(), schema, &grown.known, &log));
    grown.later = 0;
    ok(hlog_writer_open(path.c_str(), schema, &grown.known, &log));

    const int past_last = HLOG_CREATE_OR_RESUME + 1;  // Only C may assign this to the enum.
    std::memcpy(&options.mode, &past_last, sizeof options.mode);
    refused(HLOG_INVALID_ARGUMENT, "'mode'", open());
    options = {};
    refused(HLOG_INVALID_ARGUMENT, "INIT", open());
}

TEST_CASE("C: options of release 1.0 work once the struct has grown") {
    struct Grown {
        std::size_t size;
        std::uint64_t first;
        std::uint64_t later;
    };
    const Grown passed{16, 1, 99};  // What follows the caller's 16 bytes is not the caller's.
    const Grown seen = hlog::c::with_defaults(passed, Grown{sizeof(Grown), 0, 7}, 16, "options");
    CHECK(seen.first == 1);
    CHECK(seen.later == 7);
}

TEST_CASE_FIXTURE(CLog, "C: running out of memory is HLOG_LIMIT in open, flush and close") {
    options.block_bytes = 64 << 20;
    failing_bytes = 32 << 20;
    refused(HLOG_LIMIT, "out of memory", open());
    for (const bool flushes : {true, false}) {
        failing_bytes = SIZE_MAX;
        options.mode = HLOG_REPLACE;
        ok(open());
        for (const Hit hit : {Hit{2, 0}, Hit{1, 0}}) {  // Sorting them takes a second buffer.
            ok(hlog_append(log, &hit));
        }
        failing_bytes = 1 << 20;
        refused(HLOG_LIMIT, "out of memory",
                flushes ? hlog_flush(log) : hlog_close(log, nullptr, 0));
    }
    failing_bytes = SIZE_MAX;
}

TEST_CASE("C: a stop signal is noted") {
    hlog_catch_stop_signals();
    CHECK_FALSE(hlog_stop_requested());
    std::raise(SIGUSR1);
    CHECK(hlog_stop_requested());
}

TEST_CASE("C: a table of fields that contains itself is refused") {
    hlog_field loop = field("loop", HLOG_STRUCTURE, 0);
    loop.fields = &loop;
    loop.field_count = 1;
    hlog_schema* schema = nullptr;
    refused(HLOG_LIMIT, "nested deeper than 32", hlog_schema_create(&loop, 1, 8, &schema));
    refused(HLOG_LIMIT, "4096 fields", hlog_schema_create(&loop, SIZE_MAX, 8, &schema));
}

TEST_CASE("C: a field that uses a later version's member is refused") {
    hlog_field later = field("x", HLOG_FLOAT64, 0);
    later.reserved[3] = 1;
    hlog_schema* schema = nullptr;
    refused(HLOG_UNSUPPORTED, "reserved", hlog_schema_create(&later, 1, 8, &schema));
}

TEST_CASE("C: hlog_append stores records of every size") {
    constexpr std::size_t records = 500;
    for (std::size_t bytes = 1; bytes <= 144; ++bytes) {
        CAPTURE(bytes);
        CLog c;
        hlog_field data = field("data", HLOG_UINT8, 0);
        data.shape[0] = bytes;
        hlog_schema_free(c.schema);
        ok(hlog_schema_create(&data, 1, bytes, &c.schema));
        c.options.block_bytes = 8192;
        ok(c.open());

        std::vector<std::uint8_t> written(records * bytes);
        std::iota(written.begin(), written.end(), std::uint8_t{0});
        for (std::size_t at = 0; at < written.size(); at += bytes) {
            ok(hlog_append(c.log, &written[at]));
        }
        ok(hlog_close(c.log, nullptr, 0));

        REQUIRE(c.counts().records == records);
        std::vector<std::uint8_t> found(written.size());
        std::size_t count = 0;
        ok(hlog_reader_scan(c.reader, nullptr, nullptr, &c.scan));
        ok(hlog_scan_read(c.scan, found.data(), records, &count));
        REQUIRE(found == written);
    }
}

TEST_CASE_FIXTURE(CLog, "C: compression and precision reach the log") {
    options.compression = HLOG_SMALL;
    options.precision = "history=3";
    refused(HLOG_INVALID_ARGUMENT, "'history' is not a float", open());
    options.precision = "energy=3";
    ok(open());
    const Hit hit{0, 1.1};
    ok(hlog_append(log, &hit));
    ok(hlog_close(log, nullptr, 0));

    CHECK(hlog::Reader(path).compression() == hlog::Compression::small);
    REQUIRE(counts().records == 1);
    Hit found{};
    std::size_t count = 0;
    ok(hlog_reader_scan(reader, schema, nullptr, &scan));
    ok(hlog_scan_read(scan, &found, 1, &count));
    CHECK(found.energy == 1.125);
}

TEST_CASE_FIXTURE(CLog, "C: several tables are written at once or in steps, and walked") {
    const hlog_table tables[] = {{"source", schema}, {"hits", schema}};
    hlog_schema* both = nullptr;
    ok(hlog_schema_create_tables(tables, 2, &both));
    hlog_schema_free(std::exchange(schema, both));
    const double edges[] = {0, 0.5, 20};
    const hlog_attribute groups{"edges", HLOG_FLOAT64_ARRAY, edges, 3};
    options.attributes = &groups;
    options.attribute_count = 1;
    ok(open());

    hlog_history* stepwise = nullptr;
    ok(hlog_begin_history(log, 2, &stepwise));
    const Hit hits[] = {{1, 14}, {1, 3}, {2, 7}};
    const hlog_rows rows[] = {{hits, 1}, {hits, 2}};
    ok(hlog_append_tables(log, 1, rows, 2));
    ok(hlog_history_add(stepwise, 1, &hits[2], 1));
    refused(HLOG_INVALID_ARGUMENT, "no table at place 2", hlog_history_add(stepwise, 2, hits, 0));
    ok(hlog_history_finish(stepwise));
    ok(hlog_begin_history(log, 3, &stepwise));
    refused(HLOG_INVALID_ARGUMENT, "1 history was begun", hlog_close(log, nullptr, 0));
    hlog_history_discard(stepwise);

    CHECK(counts().histories == 2);
    const hlog_table* listed = nullptr;
    const hlog_attribute* attributes = nullptr;
    std::size_t count = 0;
    ok(hlog_reader_tables(reader, &listed, &count));
    CHECK((count == 2 && std::string(listed[1].name) == "hits"));
    ok(hlog_reader_attributes(reader, &attributes, &count));
    REQUIRE((count == 1 && attributes->type == HLOG_FLOAT64_ARRAY && attributes->size == 3));
    CHECK(static_cast<const double*>(attributes->value)[2] == 20);

    hlog_walk* walk = nullptr;
    const hlog_whole_history* history = nullptr;
    std::vector<double> seen;
    ok(hlog_reader_walk(reader, schema, nullptr, &walk));
    for (ok(hlog_walk_next(walk, &history)); history != nullptr;
         ok(hlog_walk_next(walk, &history))) {
        const hlog_rows& last = history->rows[1];
        seen.insert(seen.end(),
                    {static_cast<double>(history->id), static_cast<double>(history->rows[0].count),
                     static_cast<const Hit*>(last.records)[last.count - 1].energy});
    }
    hlog_walk_free(walk);
    CHECK(seen == std::vector<double>{1, 1, 3, 2, 0, 7});

    hlog_reader* part = nullptr;
    hlog_counts of_hits{};
    ok(hlog_reader_table(reader, "hits", &part));
    ok(hlog_reader_count(part, nullptr, &of_hits));
    hlog_reader_free(part);
    CHECK(of_hits.records == 3);
}

TEST_CASE_FIXTURE(CLog, "C: recovery closes a log once its writer is gone") {
    write_ten();
    ok(hlog_flush(log));
    CHECK(hlog_recover(path.c_str(), nullptr) == HLOG_BUSY);
    hlog_writer_free(std::exchange(log, nullptr));
    CHECK(state() == HLOG_STATE_UNCLOSED);

    hlog_recovery done{true, 1, {}};
    ok(hlog_recover(path.c_str(), &done));
    CHECK((!done.was_closed && done.torn_blocks == 0));
    CHECK((state() == HLOG_STATE_CLOSED && counts().histories == 10));
    ok(hlog_recover(path.c_str(), &done));
    CHECK(done.was_closed);
    refused(HLOG_INVALID_ARGUMENT, "'path' is null", hlog_recover(nullptr, &done));
}

TEST_CASE_FIXTURE(CLog, "C: verification and the list of damage name a lost block") {
    write_ten();
    ok(hlog_set_batch(log, 3));
    const Hit twice[] = {{20, 1}, {21, 1}, {21, 1}};
    ok(hlog_append_each(log, twice, 3));
    ok(hlog_close(log, nullptr, 0));
    std::vector<hlog::BlockInfo> blocks;
    hlog::Reader(path).blocks([&](const auto& block) { blocks.push_back(block); });
    std::fstream(path).seekp(static_cast<long>(blocks[0].offset + blocks[0].bytes)) << "lost";

    hlog_read_options skipping = HLOG_READ_OPTIONS_INIT;
    skipping.on_damage = HLOG_SKIP;
    ok(hlog_reader_open(path.c_str(), &skipping, &reader));
    hlog_damage_list* before = nullptr;
    hlog_damage_list* after = nullptr;
    char digest[33];
    ok(hlog_reader_damage(reader, &before));
    ok(hlog_reader_digest(reader, nullptr, digest));
    ok(hlog_reader_damage(reader, &after));

    hlog_verify_options how = HLOG_VERIFY_OPTIONS_INIT;
    hlog_verification* found = nullptr;
    how.memory_bytes = 1;
    CHECK(hlog_reader_verify(reader, &how, &found) == HLOG_INVALID_ARGUMENT);
    how = {sizeof(how), 0, 2};
    ok(hlog_reader_verify(reader, &how, &found));
    hlog_reader_free(std::exchange(reader, nullptr));

    CHECK(before->count == 0);
    for (const hlog_damage_list* list : {after, &found->damage}) {
        REQUIRE(list->count == 1);
        const hlog_damage& lost = list->items[0];
        CHECK(std::string(lost.message).find("checksum") != std::string::npos);
        CHECK((lost.loses_data && lost.has_block && lost.offset == blocks[0].offset));
        CHECK((lost.records == 9 && lost.histories == 10 && lost.ids.last == 9));
    }
    CHECK((found->state == HLOG_STATE_DAMAGED && found->counts.histories == 3));
    REQUIRE((found->repeats == 1 && found->repeated_count == 1));
    CHECK((found->repeated->batch == 3 && found->repeated->id == 21));
    hlog_verification_free(found);
    hlog_damage_list_free(before);
    hlog_damage_list_free(after);
}
