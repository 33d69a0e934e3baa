#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include <hlog/writer.hpp>

#include "query/damage.hpp"
#include "query/model.hpp"
#include "support/errors.hpp"
#include "support/sim/job.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

constexpr std::size_t least_memory = std::size_t{1} << 20;

bool is_window(const Query& query) {
    return query.skip != 0 || query.limit;
}

TEST_CASE("random queries give the model's rows, counts and empty histories") {
    for_each_model(60, {}, [](const Model& model, sim::Random& random) {
        for (int round = 0; round < 30; ++round) {
            Query query = round == 0 ? Query{} : model.random_query(random);
            INFO(describe(query));
            const Histories expected = model.answer(query);
            REQUIRE(collect(model.reader(), query) == with_records(expected));

            const Counts counts = model.reader().count(query);
            REQUIRE(counts.records == rows_of(expected).size());
            REQUIRE(counts.histories == model.finished(query));

            if (query.order != Order::key && !is_window(query)) {
                query.empty_histories = true;
                REQUIRE(sorted(collect(model.reader(), query)) == sorted(expected));
            }
        }
    });
}

struct JustSerial {
    std::uint32_t serial;
};

auto hlog_describe(Tag<JustSerial> /*tag*/) {
    return record(field("serial", &JustSerial::serial));
}

TEST_CASE("random queries for one column give the model's values") {
    for_each_model(20, {}, [](const Model& model, sim::Random& random) {
        for (int round = 0; round < 20; ++round) {
            const Query query = model.random_query(random);
            INFO(describe(query));
            std::vector<std::uint32_t> found;
            for (const JustSerial& row : model.reader().records<JustSerial>(query)) {
                found.push_back(row.serial);
            }
            REQUIRE(std::ranges::equal(found, rows_of(model.answer(query)), {}, {}, &Row::serial));
        }
    });
}

TEST_CASE("a scan gives the same rows whatever room it is offered, and stays within it") {
    constexpr std::size_t guard_bytes = 8192;
    constexpr std::byte untouched{0x5a};
    std::size_t chunks_in_room = 0;
    for_each_model(20, {}, [&](const Model& model, sim::Random& random) {
        for (int round = 0; round < 20; ++round) {
            const Query query = round == 0 ? Query{} : model.random_query(random);
            INFO(describe(query));
            Scan scan = model.reader().scan(query);
            Bytes found;
            for (bool more = true; more;) {
                Bytes memory(1 + random.below(20000) + guard_bytes, untouched);
                const std::span room =
                    std::span(memory).subspan(1, memory.size() - 1 - guard_bytes);
                const Chunk* chunk = scan.next(room);
                REQUIRE(memory.front() == untouched);
                REQUIRE(std::count(memory.end() - guard_bytes, memory.end(), untouched) ==
                        guard_bytes);
                more = chunk != nullptr;
                if (more) {
                    chunks_in_room += chunk->data.data() == room.data() ? 1 : 0;
                    found.insert(found.end(), chunk->data.begin(), chunk->data.end());
                }
            }
            REQUIRE(found == packed(rows_of(model.answer(query))));
        }
    });
    CHECK(chunks_in_room > 100);
}

TEST_CASE("any number of readers get each history exactly once, and whole") {
    for_each_model(40, {}, [](const Model& model, sim::Random& random) {
        for (const std::uint64_t readers : {1, 2, 3, 7, 50}) {
            Query query = random.one_in(2) ? Query{} : model.random_query(random);
            query.skip = 0;
            query.limit.reset();
            query.empty_histories = query.order != Order::key;
            INFO(describe(query), "; readers: ", readers);
            Histories all;
            for (query.share = {0, readers}; query.share.index < readers; ++query.share.index) {
                const Histories part = collect(model.reader(), query);
                const Counts counts = model.reader().count(query);
                REQUIRE(counts.records == rows_of(part).size());
                if (query.empty_histories && counts.histories) {
                    REQUIRE(*counts.histories == part.size());
                }
                all.insert(all.end(), part.begin(), part.end());
            }
            const Histories expected = model.answer(query);
            REQUIRE(sorted(all) ==
                    sorted(query.empty_histories ? expected : with_records(expected)));
        }
    });
}

TEST_CASE("shares are even to within a history, however few the blocks") {
    for_each_model(20, {}, [](const Model& model, sim::Random& random) {
        const Histories all = model.answer({});
        std::size_t longest = 0;
        for (const History& history : all) {
            longest = std::max(longest, history.serials.size());
        }
        const std::uint64_t readers = random.between(2, 40);
        const double even = double(rows_of(all).size()) / double(readers);
        for (std::uint64_t index = 0; index < readers; ++index) {
            const Counts counts = model.reader().count({.share = {index, readers}});
            REQUIRE(std::abs(double(counts.records) - even) <= double(longest));
        }
    });
}

TEST_CASE("locate gives the rows of a history, and of each repeat of its ID") {
    for_each_model(30, {}, [](const Model& model, sim::Random& random) {
        for (int round = 0; round < 20 && model.keyed(); ++round) {
            const Order order = round % 2 == 0 ? Order::stored : Order::key;
            const Histories all = model.answer({.order = order});
            const History& wanted = all[random.below(all.size())];
            const std::uint64_t id = wanted.id.value_or(0) + (random.one_in(5) ? 1 : 0);
            std::vector<std::uint64_t> expected;
            std::uint64_t row = 0;
            for (const History& history : all) {
                if (history.batch == wanted.batch && history.id == id && !history.serials.empty()) {
                    expected.insert(expected.end(), {row, row + history.serials.size() - 1});
                }
                row += history.serials.size();
            }
            std::vector<std::uint64_t> found;
            for (const Range& rows : model.reader().locate(wanted.batch, id, order)) {
                found.insert(found.end(), {rows.first, rows.last});
            }
            INFO("history ", id, " of batch ", wanted.batch, ", round ", round);
            REQUIRE(found == expected);
        }
    });
}

TEST_CASE("key order is the same when the log is many times the memory") {
    for_each_model(5, {.most_histories = 40000}, [](const Model& model, sim::Random& random) {
        for (int round = 0; round < 3; ++round) {
            Query query = round == 0 ? Query{} : model.random_query(random);
            query.order = Order::key;
            query.memory_bytes = least_memory;
            INFO(describe(query));
            REQUIRE(collect(model.reader(), query) == with_records(model.answer(query)));
        }
    });
}

TEST_CASE("a sort that spills keeps repeated IDs in stored order, and long histories whole") {
    const TempDir dir;
    Writer<Row> log(dir / "log", {.block_bytes = 65536, .sync_on_close = false});
    sim::Random random(3);
    Histories expected;
    for (std::uint32_t serial = 0; serial < 900000;) {
        History& history = expected.emplace_back(History{0, random.below(100000)});
        history.serials.resize(expected.size() == 5000 ? 70000 : random.between(1, 5));
        std::generate(history.serials.begin(), history.serials.end(), [&] { return serial++; });
        log.append(*history.id, rows_of({history}));
    }
    log.close();
    std::ranges::stable_sort(expected, {}, &History::id);
    const Reader reader(dir / "log");
    Query query{.order = Order::key, .memory_bytes = least_memory};
    CHECK(collect(reader, query) == expected);
    query.skip = rows_of(expected).size() - expected.back().serials.size();
    CHECK(collect(reader, query) == Histories{expected.back()});
}

TEST_CASE("a scan that has raised an error does not go on without the rows that it lost") {
    for (const Order order : {Order::stored, Order::batch, Order::key}) {
        const TempDir dir;
        write_blocks(dir / "log", 0, 3);
        damage_block(dir / "log", 1);
        Scan scan = Reader(dir / "log").scan({.order = order});
        check_error(ErrorCode::damaged, "block 2", [&] {
            while (scan.next() != nullptr) {
            }
        });
        check_error(ErrorCode::damaged, "block 2", [&] { scan.next(); });
    }
}

struct Wide {
    double x;
    std::array<std::int64_t, 3> u;
};

auto hlog_describe(Tag<Wide> /*tag*/) {
    return record(field("x", &Wide::x, "cm"), field("u", &Wide::u));
}

TEST_CASE("a struct may have some of the fields, in another order and with wider types") {
    for_each_model(6, {}, [](const Model& model, sim::Random& random) {
        const Query query = model.random_query(random);
        const std::vector<Row> expected = rows_of(model.answer(query));
        const auto same = [](const Row& row, const Wide& wide) {
            return std::ranges::equal(row.u, wide.u) &&
                   std::signbit(row.x) == std::signbit(wide.x) &&
                   (std::isnan(row.x) ? std::isnan(wide.x) : row.x == wide.x);
        };
        std::vector<Wide> found;
        for (const Wide& wide : model.reader().records<Wide>(query)) {
            found.push_back(wide);
        }
        CHECK(std::ranges::equal(expected, found, same));

        std::vector<Wide> half(expected.size() / 2);
        CHECK(model.reader().read(schema_of<Wide>(), std::as_writable_bytes(std::span(half)),
                                  query) == half.size());
        CHECK(std::equal(expected.begin(), expected.begin() + half.size(), half.begin(), same));
    });
}

TEST_CASE("the same physics on 1, 2 and 7 ranks gives one digest and one ordered output") {
    Histories physics;
    for (std::uint32_t id = 0, serial = 0; id < 2000; ++id) {
        History& history = physics.emplace_back(History{0, id});
        while (history.serials.size() < id * 7 % 4) {
            history.serials.push_back(serial++);
        }
    }
    const auto write = [&](std::uint64_t ranks, std::size_t count) {
        sim::Disk disk;
        sim::run(disk, {.ranks = ranks}, [&](sim::Rank& rank) {
            auto log = rank.open<Row>("log", {.block_bytes = 4096 * ranks});
            for (std::size_t i = rank.number(); i < count; i += ranks) {
                log.append(i, rows_of({physics[i]}));
            }
            log.close();
        });
        return disk.reader("log");
    };
    std::set<std::string> digests;
    for (const std::uint64_t ranks : {1, 2, 7}) {
        const Reader reader = write(ranks, physics.size());
        digests.insert(reader.digest());
        CHECK(collect(reader, {.order = Order::key}) == with_records(physics));
    }
    CHECK(digests.size() == 1);
    CHECK_FALSE(digests.contains(write(2, physics.size() - 1).digest()));
}

TEST_CASE("a log that is being written shows whole flushed histories, each once") {
    for (std::uint64_t seed = 1; seed <= 12; ++seed) {
        INFO("seed ", seed);
        sim::Disk disk;
        Histories flushed;
        Histories followed;
        bool opened = false;
        const auto observer = [&](sim::Rank& self) {
            while (!opened) {
                self.compute();
            }
            Reader reader = self.reader("log");
            Scan scan = reader.follow({.empty_histories = true});
            for (bool running = true; running; self.compute()) {
                running = self.job_running();
                const Histories promised = sorted(flushed);
                reader.refresh();
                const Histories more = collect(reader.schema(), scan);
                followed.insert(followed.end(), more.begin(), more.end());
                followed = sorted(followed);
                CHECK(std::includes(followed.begin(), followed.end(), promised.begin(),
                                    promised.end()));
                CHECK(content(reader) == followed);
            }
        };
        sim::run(disk, {.ranks = 3, .hosts = 2, .seed = seed, .observer = observer},
                 [&](sim::Rank& rank) {
                     auto log = rank.open<Row>("log", {.allocator = AllocatorKind(seed % 3),
                                                       .block_bytes = 4096,
                                                       .extent_bytes = 16384});
                     opened = true;
                     for (std::uint32_t id = rank.number(); id < 45; id += 3) {
                         History history{0, id};
                         history.serials.assign(id % 11 == 0 ? 900 : id % 4, id);
                         log.append(id, rows_of({history}));
                         log.flush();
                         flushed.push_back(history);
                     }
                     log.close();
                 });
        CHECK(followed == sorted(flushed));
    }
}

TEST_CASE("NaN, infinities, -0.0 and the extreme IDs come back, and their blocks are found") {
    constexpr std::uint64_t highest = std::numeric_limits<std::uint64_t>::max();
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const std::vector<Row> rows{{0, 0, {}, std::nanf("")},
                                {1, 1, {}, infinity},
                                {2, 2, {}, -infinity},
                                {3, highest / 2 + 1, {}, -0.0F},
                                {4, highest, {}, 1}};
    const TempDir dir;
    Writer<Row> log(dir / "log", {.sync_on_close = false});
    for (const Row& row : rows) {
        log.append(row);
        log.flush();
    }
    log.close();
    const Reader reader(dir / "log");
    const std::vector<std::string> finds{"x != x", "x == inf", "x < -1e300", "x >= 0 && 1 / x < 0",
                                         "id > 18446744073709551614"};
    for (std::size_t i = 0; i < rows.size(); ++i) {
        INFO(finds[i]);
        CHECK(packed(reader.history<Row>(rows[i].id)) == packed({rows[i]}));
        CHECK(reader.count({.where = finds[i]}).records == 1);
    }
    CHECK(reader.count({.where = "!(x > 0)"}).records == 3);
}

TEST_CASE("a query that makes no sense is refused") {
    const TempDir dir;
    const Model keyless(dir / "log", {.seed = 6});
    const auto refused = [&](const std::string& text, const Query& query) {
        check_error(ErrorCode::invalid_argument, text, [&] { collect(keyless.reader(), query); });
    };
    refused("key", {.history = Range{1}});
    refused("share", {.share = {2, 2}});
    refused("share", {.share = {0, 0}});
    refused("'serial'", {.where = "seriall > 1"});
    refused("empty", {.skip = 1, .empty_histories = true});
}

}  // namespace
}  // namespace hlog::test
