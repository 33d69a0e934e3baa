#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include <hlog/statistics.hpp>
#include <hlog/writer.hpp>

#include "query/damage.hpp"
#include "query/model.hpp"
#include "support/sim/job.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

using Ids = std::vector<std::uint64_t>;

Ids evenly_spaced(std::uint64_t first, std::uint64_t stride, std::uint64_t count) {
    Ids ids;
    for (std::uint64_t i = 0; i < count; ++i) {
        ids.push_back(first + i * stride);
    }
    return ids;
}

/// Writes a block for each list of IDs, each on a rank of its own.
Reader log_of(const std::vector<Ids>& blocks) {
    sim::Disk disk;
    sim::run(disk, {.ranks = blocks.size()}, [&](sim::Rank& rank) {
        RawWriter log =
            rank.open("log", schema_of<Row>(), {.block_bytes = 4096, .extent_bytes = 16384});
        for (const std::uint64_t id : blocks[rank.number()]) {
            const Row row = make_row(id, 1);
            log.append(&row);
        }
        log.close();
    });
    return disk.reader("log");
}

/// What the statistics say, having checked that a histogram says the same.
std::optional<std::uint64_t> repeats_in(const Reader& reader, const Query& query = {}) {
    const Column serial = reader.schema().column("serial");
    const auto batch = statistics(reader, {&serial, 1}, {}, query).sample.batch_with_repeats;
    CHECK(histogram(reader, serial, {}, {}, query).sample.batch_with_repeats == batch);
    return batch;
}

TEST_CASE("a repeat within a block is found, also among empty histories and under a filter") {
    for (const int empty_copies : {0, 1, 2}) {
        const TempDir dir;
        Writer<Row> log(dir / "log", {.sync_on_close = false});
        log.set_batch(4);
        log.append(make_row(1, 1));
        log.append(make_row(1000, 1));
        for (int copy = 0; copy < 2; ++copy) {
            log.append(70, std::vector<Row>(copy < empty_copies ? 0 : 1, make_row(70, 2)));
        }
        log.close();
        const Reader reader(dir / "log");
        CHECK(repeats_in(reader) == 4);
        CHECK(repeats_in(reader, {.where = "serial == 1"}) == 4);
        CHECK(!repeats_in(reader, {.history = Range{0, 69}}));
    }
}

TEST_CASE("ranks that all write the same IDs are found, unless one rank is selected") {
    for (const Ids& ids : {evenly_spaced(0, 1, 100), Ids{3, 50, 1000}, Ids{UINT64_MAX}}) {
        const Reader reader = log_of({ids, ids, ids});
        CHECK(repeats_in(reader) == 0);
        CHECK(repeats_in(reader, {.share = {2, 3}}) == 0);
        CHECK(repeats_in(reader, {.where = "serial < 0"}) == 0);
        CHECK(!repeats_in(reader, {.rank = Range{1}}));
    }
}

TEST_CASE("more histories than a range has IDs prove a repeat") {
    CHECK(repeats_in(log_of({{0, 2, 3, 5}, {1, 3, 4, 6}, {900}})) == 0);
    CHECK(!repeats_in(log_of({{0, 2, 3, 5}, {1, 4, 6}, {900}})));
}

TEST_CASE("evenly spaced IDs are found to repeat exactly when they do") {
    sim::Random random(1);
    int repeating = 0;
    for (int round = 0; round < 400; ++round) {
        const std::uint64_t scale = round % 2 == 0 ? 1 : UINT64_MAX / 300;
        std::vector<Ids> blocks(random.between(2, 3));
        std::multiset<std::uint64_t> all;
        const Range range = random.one_in(3) ? Range{20 * scale, 60 * scale} : Range{0, UINT64_MAX};
        for (Ids& ids : blocks) {
            ids = evenly_spaced(random.below(40) * scale, random.between(1, 20) * scale,
                                random.between(1, 12));
            std::ranges::copy_if(ids, std::inserter(all, all.end()),
                                 [&](std::uint64_t id) { return range.contains(id); });
        }
        const bool repeats = std::ranges::adjacent_find(all) != all.end();
        repeating += repeats ? 1 : 0;
        INFO("round ", round);
        REQUIRE(repeats_in(log_of(blocks), {.history = range}).has_value() == repeats);
    }
    CHECK(repeating > 50);
}

TEST_CASE("a resumed run repeats IDs only within a batch that was not rolled back") {
    const auto resumed = [](std::uint64_t batch, std::optional<std::uint64_t> rollback) {
        const TempDir dir;
        Writer<Row> first(dir / "log", {.sync_on_close = false});
        first.append(make_row(9, 0));
        first.set_batch(1);
        first.append(make_row(7, 0));
        first.close();
        Options options{.mode = Mode::resume, .sync_on_close = false};
        options.rollback_to_batch = rollback;
        Writer<Row> second(dir / "log", options);
        second.set_batch(batch);
        second.append(make_row(7, 0));
        second.close();
        return repeats_in(Reader(dir / "log"));
    };
    CHECK(resumed(1, std::nullopt) == 1);
    CHECK(!resumed(2, std::nullopt));
    CHECK(!resumed(1, 0));
}

TEST_CASE("a lost block repeats nothing") {
    const TempDir dir;
    write_blocks(dir / "log", 0, 2);
    write_blocks(dir / "log", 10, 2, {.mode = Mode::resume});
    CHECK(repeats_in(Reader(dir / "log")) == 0);
    damage_block(dir / "log", 1);
    CHECK(!repeats_in(Reader(dir / "log", {.on_damage = OnDamage::skip})));
}

TEST_CASE("in random logs, a batch that is named does repeat a selected ID") {
    int named = 0;
    for_each_model(40, {}, [&](const Model& model, sim::Random& random) {
        for (int round = 0; round < 10; ++round) {
            Query query = round == 0 ? Query{} : model.random_query(random);
            INFO(describe(query));
            if (const auto batch = repeats_in(model.reader(), query)) {
                std::multiset<std::uint64_t> ids;
                for (const History& history : model.answer(
                         {.history = query.history, .batch = query.batch, .rank = query.rank})) {
                    if (history.batch == *batch && history.id) {
                        ids.insert(*history.id);
                    }
                }
                REQUIRE(std::ranges::adjacent_find(ids) != ids.end());
                ++named;
            }
        }
    });
    CHECK(named > 50);
}

}  // namespace
}  // namespace hlog::test
