#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <set>

#include "fault/content.hpp"
#include "support/errors.hpp"
#include "support/forge.hpp"
#include "support/sim/job.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

using Log = detail::Typed<Hit, RawWriter>;
using Ids = std::set<std::uint64_t>;

constexpr ReadOptions skipping{.on_damage = OnDamage::skip};

void append(Log& log, std::uint64_t id, std::uint32_t length = 1) {
    log.append(id, hits(id, {length, 1}));
}

Ids ids_of(const Reader& reader) {
    Ids ids;
    for (const auto& entry : read_all(reader).histories) {
        ids.insert(entry.first.second);
    }
    return ids;
}

struct Cluster {
    /// Runs a job whose ranks are killed, each as it comes to the end of `work`, unless that
    /// closes.
    void job(const sim::Plan& plan, const Options& options,
             const std::function<void(sim::Rank&, Log&)>& work) {
        sim::run(disk, plan, [&](sim::Rank& rank) {
            Log log = rank.open<Hit>("log", options);
            work(rank, log);
            rank.die();
        });
    }

    /// Two ranks write three blocks each: rank r has the IDs 100 r + 10 b and the next in block b.
    void six_blocks(const std::function<void(Log&)>& finish, const Options& options = {}) {
        job({.ranks = 2}, options, [&](sim::Rank& rank, Log& log) {
            for (std::uint64_t block = 1; block <= 3; ++block) {
                append(log, 100 * rank.number() + 10 * block, 50);
                append(log, 100 * rank.number() + 10 * block + 1, 0);
                log.flush();
            }
            finish(log);
        });
    }

    /// Overwrites a part of the block that holds `id`, as counted from the start of its frame.
    void wipe(std::uint64_t id, std::size_t from, std::size_t bytes) {
        std::uint64_t offset = 0;
        reader().blocks([&](const BlockInfo& block) { offset = block.offset; },
                        {.history = Range{id}});
        disk.image("log").write(offset + from, Bytes(bytes));
    }

    Recovery recover() {
        Recovery recovery;
        sim::run(disk, {}, [&](sim::Rank& rank) { recovery = rank.recover("log"); });
        return recovery;
    }

    [[nodiscard]] Reader reader(const ReadOptions& options = {}) const {
        return disk.reader("log", options);
    }

    sim::Disk disk;
};

const Ids all_but_120 = {10, 11, 20, 21, 30, 31, 110, 111, 130, 131};

TEST_CASE_FIXTURE(Cluster, "blocks after a hole are read, and nothing of the torn one counts") {
    Options options;
    SUBCASE("in extents") {}
    SUBCASE("at a shared pointer") {
        options.allocator = AllocatorKind::shared_pointer;
    }
    six_blocks([](Log&) {}, options);
    const sim::Image whole = disk.image("log");
    for (const std::size_t written : {0, 512}) {
        disk.image("log") = whole;
        wipe(120, written, page - written);
        CHECK(ids_of(reader()) == all_but_120);
        CHECK(reader().verify().state == State::unclosed);

        CHECK(recover().torn_blocks == 1);
        CHECK(ids_of(reader()) == all_but_120);
        CHECK(reader().verify().state == State::closed);
        CHECK(reader().runs().at(0).end == RunInfo::End::recovered);
        CHECK(recover().was_closed);
    }
}

TEST_CASE_FIXTURE(Cluster, "recovery never drops a block that a reader could see during it") {
    job({}, {}, [](sim::Rank&, Log& log) {
        append(log, 7);
        log.flush();
    });
    disk.image("log").truncate(disk.image("log").size() - 512);  // Only padding is missing.
    Ids shown;
    const auto look = [&](const sim::Step&) {
        shown.merge(ids_of(reader()));
        return sim::Fate::proceed;
    };
    sim::run(disk, {.fate = look}, [](sim::Rank& rank) { rank.recover("log"); });
    CHECK(ids_of(reader()) == shown);
}

TEST_CASE_FIXTURE(Cluster, "a resume keeps a block that lost only padding, after a torn one") {
    job({}, {}, [](sim::Rank&, Log& log) {
        append(log, 7, 50);
        log.flush();
        for (const std::uint64_t id : {10, 11, 15}) {  // No summary gives these IDs.
            append(log, id);
        }
        log.set_batch(1);
    });
    wipe(7, 512, 512);
    disk.image("log").truncate(disk.image("log").size() - 512);
    job({.ranks = 2}, {.mode = Mode::resume}, [](sim::Rank&, Log& log) {
        CHECK(log.batch() == 0);
        CHECK(log.done(15));
        CHECK_FALSE(log.done(7));
        log.close();
    });
    CHECK(ids_of(reader()) == Ids{10, 11, 15});
    CHECK(reader().verify().state == State::closed);
}

TEST_CASE_FIXTURE(Cluster, "a resume names a synced block that the disk cannot read") {
    job({}, {}, [](sim::Rank&, Log& log) {
        for (const std::uint64_t id : {10, 11, 15}) {
            append(log, id);
        }
        log.sync();
    });
    std::uint64_t offset = 0;
    reader().blocks([&](const BlockInfo& block) { offset = block.offset; });
    const auto fail_payload = [&](const sim::Step& step) {
        const bool is_payload = step.offset > offset && step.offset + step.bytes == offset + page;
        return step.kind == sim::Step::Kind::read && is_payload ? sim::Fate::fail
                                                                : sim::Fate::proceed;
    };
    check_error(ErrorCode::damaged, "block 1 of rank 0", [&] {
        job({.fate = fail_payload}, {.mode = Mode::resume}, [](sim::Rank&, Log&) {});
    });
}

TEST_CASE("what is synced survives a power loss even if the log began as scratch output") {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        Cluster cluster;
        const bool resumed = seed % 2 == 0;
        cluster.six_blocks([&](Log& log) { resumed ? log.close() : log.sync(); },
                           {.sync_on_close = false});
        if (resumed) {
            cluster.job({}, {.mode = Mode::resume}, [](sim::Rank&, Log& log) { log.close(); });
        }
        sim::Random random(seed);
        cluster.disk.lose_power(random);
        CHECK(ids_of(cluster.reader()).size() == 12);
    }
}

TEST_CASE_FIXTURE(Cluster, "damage names the block, its writer and its IDs") {
    SUBCASE("in a closed log") {
        six_blocks([](Log& log) { log.close(); });
    }
    SUBCASE("below the synced mark of an unclosed one") {
        six_blocks([](Log& log) { log.sync(); });
    }
    wipe(120, 512, 512);
    for (const char* text : {"block 2", "rank 1", "120", "121"}) {
        check_error(ErrorCode::damaged, text, [&] { read_all(reader()); });
    }
    const Reader salvaging = reader(skipping);
    CHECK(ids_of(salvaging) == all_but_120);
    CHECK(salvaging.state() == State::damaged);
    REQUIRE(salvaging.damage().size() == 1);
    const BlockInfo block = salvaging.damage()[0].block.value();
    CHECK(block.rank == 1);
    CHECK(block.sequence == 2);
    CHECK(block.ids.value().first == 120);
    CHECK(block.ids.value().last == 121);
}

TEST_CASE_FIXTURE(Cluster, "a log that has lost a synced block is not recovered or resumed") {
    six_blocks([](Log& log) { log.sync(); });
    wipe(120, 0, page);
    const Bytes before = disk.image("log").bytes();
    check_error(ErrorCode::damaged, "rank 1", [&] { recover(); });
    check_error(ErrorCode::damaged, "rank 1",
                [&] { job({.ranks = 3}, {.mode = Mode::resume}, [](sim::Rank&, Log&) {}); });
    CHECK(disk.image("log").bytes() == before);
}

TEST_CASE_FIXTURE(Cluster, "a closed log copied in part is damaged, and gives what is there") {
    six_blocks([](Log& log) { log.close(); });
    const std::vector<Structure> all = structures(disk.image("log").bytes());
    const Structure last = *std::find_if(all.rbegin(), all.rend(), [](const Structure& frame) {
        return frame.kind == Structure::block;
    });
    const TempDir directory;
    disk.save("log", directory / "copy.hlog");
    std::filesystem::resize_file(directory / "copy.hlog", last.end - 1);

    check_error(ErrorCode::damaged, "copy.hlog",
                [&] { read_all(Reader(directory / "copy.hlog")); });
    const Reader copy(directory / "copy.hlog", skipping);
    CHECK(copy.state() == State::damaged);
    CHECK(ids_of(copy).size() == 10);
}

TEST_CASE_FIXTURE(Cluster, "scratch output that missed the disk is damaged, never silently short") {
    six_blocks([](Log& log) { log.close(); }, {.sync_on_close = false});
    wipe(120, 0, page);
    check_error(ErrorCode::damaged, "rank 1", [&] { read_all(reader()); });
}

TEST_CASE("kills and resumes on changing rank counts end with the digest of one whole run") {
    const auto attempt = [](Cluster& cluster, std::uint64_t ranks, std::uint64_t most) {
        const Mode mode = cluster.disk.exists("log") ? Mode::resume : Mode::create;
        cluster.job({.ranks = ranks}, {.mode = mode, .block_bytes = page},
                    [&](sim::Rank& rank, Log& log) {
                        std::uint64_t computed = 0;
                        for (std::uint64_t id = rank.number(); id < 3000; id += ranks) {
                            if (!log.done(id)) {
                                append(log, id, id % 4);
                                if (++computed == most) {
                                    return;
                                }
                            }
                        }
                        log.close();
                    });
    };
    Cluster whole;
    attempt(whole, 1, UINT64_MAX);
    Cluster interrupted;
    for (const std::uint64_t ranks : {4, 3, 4}) {
        const std::uint64_t before = ranks == 3 ? *interrupted.reader().count().histories : 0;
        attempt(interrupted, ranks, 250);
        CHECK(interrupted.reader().state() == State::unclosed);
        CHECK(interrupted.reader().count().histories > before);
    }
    attempt(interrupted, 7, UINT64_MAX);
    CHECK(interrupted.reader().count().histories == 3000);
    CHECK(interrupted.reader().digest() == whole.reader().digest());
}

TEST_CASE_FIXTURE(Cluster, "a rollback drops later batches without overwriting them") {
    // Rank 0 is killed in batch 3, and rank 1 in batch 2.
    job({.ranks = 2}, {}, [](sim::Rank& rank, Log& log) {
        for (std::uint64_t batch = 0; batch + rank.number() < 4; ++batch) {
            log.set_batch(batch);
            append(log, 10 * batch + rank.number());
        }
        log.flush();
    });
    const Content killed = read_all(reader());
    const auto roll_back = [&](std::uint64_t batch) {
        job({.ranks = 3}, {.mode = Mode::resume, .rollback_to_batch = batch},
            [&](sim::Rank& rank, Log& log) {
                CHECK(log.batch() == batch + 1);
                CHECK(log.resumed_histories() == 2 * (batch + 1));
                CHECK_FALSE(log.done(10 * log.batch()));
                append(log, 500 + rank.number());
                log.close();
            });
    };

    SUBCASE("and is refused for a batch that one writer never ended") {
        check_error(ErrorCode::invalid_argument, "batch 2", [&] { roll_back(2); });
        CHECK(read_all(reader()) == killed);
    }
    SUBCASE("to a batch that all ended") {
        const Bytes before = disk.image("log").bytes();
        roll_back(0);
        CHECK(ids_of(reader()) == Ids{0, 1, 500, 501, 502});
        CHECK(reader().runs().at(1).rollback_to_batch == 0);
        const Bytes after = disk.image("log").bytes();
        const std::size_t frames_start = 4 * page;
        CHECK(
            std::equal(before.begin() + frames_start, before.end(), after.begin() + frames_start));
    }
}

TEST_CASE("a flush interval bounds what a slow rank loses") {
    const auto kept_of_100 = [](double interval, bool typed) {
        Cluster cluster;
        cluster.job({}, {.flush_interval = interval}, [&](sim::Rank& rank, Log& log) {
            for (std::uint64_t id = 0; id < 100; ++id) {
                rank.compute(60);
                typed ? log.append(hits(id, {1, 1})[0]) : append(log, id, id % 3);
            }
        });
        return cluster.reader().count();
    };
    for (const bool typed : {true, false}) {
        CHECK(kept_of_100(0, typed).histories == 0);
        const Counts kept = kept_of_100(7 * 60 - 1, typed);
        CHECK(kept.histories == 98);
        CHECK(kept.blocks == 14);
    }
}

TEST_CASE_FIXTURE(Cluster, "offsets past 4 GiB and counts past 2^32 and 2^53 stay exact") {
    const std::uint64_t unnamed = (std::uint64_t{1} << 53) + (std::uint64_t{1} << 32) + 1;
    const auto work = [&](sim::Rank& rank, Log& log) {
        append(log, UINT64_MAX - log.resumed_histories() % 100 - rank.number());
        log.append_unnamed(unnamed);
        log.flush();
    };
    job({.ranks = 7}, {.extent_bytes = std::size_t{1} << 30}, work);
    CHECK(read_all(reader()).finished() == 7 * (unnamed + 1));
    job({.ranks = 2}, {.mode = Mode::resume}, [&](sim::Rank& rank, Log& log) {
        CHECK(log.resumed_histories() == 7 * (unnamed + 1));
        work(rank, log);
        log.close();
    });
    CHECK(read_all(reader()).finished() == 9 * (unnamed + 1));
    CHECK(reader().history<Hit>(UINT64_MAX).size() == 1);
    CHECK(reader().verify().state == State::closed);
    std::uint64_t past_4_gib = 0;
    reader().blocks([&](const BlockInfo& block) { past_4_gib += block.offset >> 32 > 0 ? 1 : 0; });
    CHECK(past_4_gib == 5);
}

}  // namespace
}  // namespace hlog::test
