#include <doctest/doctest.h>

#include <random>
#include <set>

#include "format/id_list.hpp"
#include "format/summary.hpp"
#include "model/id_set.hpp"

namespace hlog::test {
namespace {

/// Lists `ids`, of which every `empty_every`-th has no record.
format::IdList list_of(const std::set<std::uint64_t>& ids, std::size_t budget,
                       std::size_t empty_every = SIZE_MAX,
                       decltype(&format::IdList::of) list = format::IdList::in_detail) {
    static const Layout layout(Schema({{.name = "id", .type = Type::uint64, .key = true}}));
    std::vector<std::uint64_t> keys;
    std::vector<IdRun> empty;
    std::size_t count = 0;
    for (const std::uint64_t id : ids) {
        ++count % empty_every == 0 ? push_id(empty, id) : keys.push_back(id);
    }
    return list(std::as_bytes(std::span(keys)), empty, layout, budget);
}

}  // namespace

TEST_CASE("an ID list holds every ID of its block within any budget, and no other if it has room") {
    std::mt19937_64 random(5);
    for (std::size_t round = 0; round < 640; ++round) {
        std::set<std::uint64_t> ids;
        if (round % 5 == 0) {
            ids = {0, UINT64_MAX};
        }
        const std::uint64_t base = random();
        for (std::uint64_t runs = 2 + random() % 30; runs != 0; --runs) {
            const std::uint64_t first = base + (random() >> round % 64);
            for (std::uint64_t i = 0, length = 1 + random() % 9; i < length; ++i) {
                ids.insert(first + i);
            }
        }
        format::IdList list = list_of(ids, 1000, 1 + round % 7);
        const std::uint64_t span = *ids.rbegin() - *ids.begin();
        if (span >> 63 == 0 && span > 2 * ids.size()) {
            for (const std::uint64_t id : ids) {
                REQUIRE(list.may_hold(Range{id - 1}) == ids.contains(id - 1));
                REQUIRE(list.may_hold(Range{id + 1}) == ids.contains(id + 1));
            }
        }
        const format::IdList quick = list_of(ids, 1000, 1 + round % 7, format::IdList::of);
        for (const std::uint64_t id : ids) {
            REQUIRE(quick.may_hold(Range{id}));
        }
        for (const std::size_t budget : {1000, 100, 40, 20, 0}) {
            list.shrink_to(budget);
            REQUIRE(list.bytes().size() <= budget);
            REQUIRE(list.ranges());
            for (const std::uint64_t id : ids) {
                REQUIRE(list.may_hold(Range{id}));
            }
            REQUIRE(list.may_hold({0, UINT64_MAX}));
        }
    }
}

TEST_CASE("a writer lists chunks of IDs in spite of short gaps, and gives up on scattered IDs") {
    std::mt19937_64 random(7);
    std::set<std::uint64_t> chunks;
    std::set<std::uint64_t> scattered;
    for (std::uint64_t chunk = 0; chunk < 100; ++chunk) {
        for (std::uint64_t id = 10'000 * chunk; id < 10'000 * chunk + 100; id += 1 + random() % 3) {
            chunks.insert(id);
            scattered.insert(random());
        }
    }
    CHECK(list_of(chunks, 1000, SIZE_MAX, format::IdList::of).ranges()->size() == 100);
    CHECK(list_of(chunks, 1000, 3, format::IdList::of).ranges()->size() == 100);
    CHECK(list_of(scattered, 10'000, SIZE_MAX, format::IdList::of).bytes().empty());
}

TEST_CASE("a byte for each scattered ID rules out nine in ten of the others") {
    std::mt19937_64 random(6);
    std::set<std::uint64_t> ids;
    while (ids.size() < 1000) {
        ids.insert(random());
    }
    const format::IdList list = list_of(ids, ids.size());
    int admitted = 0;
    for (int trial = 0; trial < 1000; ++trial) {
        admitted += list.may_hold(Range{random()}) ? 1 : 0;
    }
    CHECK(admitted < 100);
}

TEST_CASE("an ID list that is cut off does not parse, and hides no ID") {
    const std::set<std::uint64_t> ids = {3, 4, 900, 70000, 70001, 5000000};
    const Bytes whole = list_of(ids, 100).bytes();
    for (std::size_t size = 1; size < whole.size(); ++size) {
        const format::IdList cut({whole.data(), size});
        CHECK(!cut.ranges());
        CHECK(cut.may_hold(Range{5000000}));
    }
    CHECK(format::IdList(whole).ranges()->size() == 4);
}

TEST_CASE("joined covers hold every ID of their parts") {
    std::mt19937_64 random(3);
    for (int round = 0; round < 2000; ++round) {
        format::IdCover all;
        std::vector<std::uint64_t> ids;
        for (std::uint64_t part = random() % 5; part < 5; ++part) {
            const std::uint64_t stride = (1 + random() % 3) * 6;
            const IdRun run{random() % 50 + (round % 2 != 0 ? UINT64_MAX - 200 : 0), stride,
                            1 + random() % 4};
            all.add({run.first, last_id(run), stride, run.first % stride, run.first % stride});
            for (std::uint64_t i = 0; i < run.count; ++i) {
                ids.push_back(run.first + i * stride);
            }
        }
        for (const std::uint64_t id : ids) {
            REQUIRE(all.may_hold(Range{id}));
            REQUIRE(all.may_hold({id - std::min(id, random() % 20), id + random() % 20}));
        }
    }
}

TEST_CASE("a cover over neighbouring round-robin writers excludes the others") {
    format::IdCover cover;
    for (const std::uint64_t writer : {3, 4, 5}) {
        cover.add({writer, writer + 9000, 1000, writer, writer});
    }
    CHECK(cover.may_hold(Range{7004}));
    CHECK(!cover.may_hold({7006, 8002}));
    CHECK(cover.may_hold({7006, 8003}));
}

TEST_CASE("collected IDs, dense or sparse, are exactly those added") {
    for (const std::uint64_t spread : {1, 100000}) {
        std::mt19937_64 random(spread);
        std::set<std::uint64_t> expected;
        std::uint64_t repeats = 0;
        IdCollector collector([&](std::uint64_t /*id*/) { ++repeats; });
        for (int i = 0; i < 600; ++i) {
            collector.add(*expected.insert(random() % 1000 * spread).first);
        }
        collector.finish();
        CHECK(repeats == 600 - expected.size());
        std::vector<IdRun> runs;
        collector.for_each_run([&runs](const IdRun& run) { runs.push_back(run); });
        for (std::uint64_t id = 0; id < 1001 * spread; id += (spread + 1) / 2) {
            REQUIRE(contains(runs, id) == expected.contains(id));
        }
    }
}

}  // namespace hlog::test
