#include <doctest/doctest.h>

#include <random>
#include <set>

#include "format/summary.hpp"
#include "model/id_set.hpp"

namespace hlog::test {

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
        IdCollector collector({0, 999 * spread}, 600, [&](std::uint64_t /*id*/) { ++repeats; });
        for (int i = 0; i < 600; ++i) {
            collector.add(*expected.insert(random() % 1000 * spread).first);
        }
        collector.finish();
        CHECK(repeats == 600 - expected.size());
        const std::vector<IdRun> runs = collector.runs();
        for (std::uint64_t id = 0; id < 1001 * spread; id += (spread + 1) / 2) {
            REQUIRE(contains(runs, id) == expected.contains(id));
        }
    }
}

}  // namespace hlog::test
