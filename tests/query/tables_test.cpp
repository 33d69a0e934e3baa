// Logs of several tables, held against a list of the histories that were appended.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <random>

#include <hlog/diff.hpp>
#include <hlog/merge.hpp>
#include <hlog/writer.hpp>

#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

struct Finished {
    std::uint64_t batch = 0;
    std::optional<std::uint64_t> id{};
    std::vector<Bytes> rows{};

    bool operator==(const Finished&) const = default;
    bool operator<(const Finished& other) const {
        return std::tie(batch, id, rows) < std::tie(other.batch, other.id, other.rows);
    }
};

using AllFinished = std::vector<Finished>;

AllFinished in_order(AllFinished histories) {
    std::sort(histories.begin(), histories.end());
    return histories;
}

AllFinished walked(const Reader& reader, const Query& query = {}, const std::string& table = {}) {
    AllFinished found;
    for (const WholeHistory& history : reader.histories(query, table)) {
        found.push_back({history.batch, history.id});
        for (const std::span<const std::byte> rows : history.rows) {
            found.back().rows.emplace_back(rows.begin(), rows.end());
        }
    }
    return found;
}

/// Each record starts with "id", of 8 bytes, and "x", of 1.
struct RandomTables {
    explicit RandomTables(std::uint64_t seed) : random(seed) {
        for (std::uint64_t table = 0, count = 1 + below(4); table < count; ++table) {
            tables.push_back(
                {"t" + std::to_string(table),
                 Schema({{.name = "id", .type = Type::uint64, .key = keyed},
                         {.name = "x", .type = Type::uint8},
                         {.name = "y", .type = Type::int16, .shape = {1 + below(9)}}})});
            longest.push_back(std::array{1, 2, 4, 30}[below(4)]);
        }
        options.compression = static_cast<Compression>(below(4) % 3);
        RawWriter log(path, tables, options);
        for (std::uint64_t batch = 0; batch < 5; batch += 1 + below(3)) {
            log.set_batch(batch);
            write_batch(log);
        }
        below(4) == 0 ? log.flush() : log.close();
    }

    std::uint64_t below(std::uint64_t end) { return random() % end; }

    Finished make(std::uint64_t batch, std::uint64_t id) {
        Finished history{batch, keyed ? std::optional(id) : std::nullopt};
        for (std::size_t table = 0; table < tables.size(); ++table) {
            const std::size_t bytes = tables[table].schema.record_bytes();
            Bytes& rows = history.rows.emplace_back(below(longest[table]) * bytes);
            for (std::size_t at = 0; at < rows.size(); at += bytes) {
                std::memcpy(&rows[at], &id, sizeof id);
                rows[at + 8] = rows[at + 9] = static_cast<std::byte>(below(4));
            }
        }
        return history;
    }

    void write_batch(RawWriter& log) {
        std::vector<std::uint64_t> ids(below(300));
        const std::uint64_t stride = 1 + below(3);
        std::generate(ids.begin(), ids.end(),
                      [&, id = below(9)]() mutable { return id += stride; });
        if (below(2) == 0) {
            std::shuffle(ids.begin(), ids.end(), random);
        }
        std::list<RawOpenHistory> open;
        for (const std::uint64_t id : ids) {
            const Finished& history = all.emplace_back(make(log.batch(), id));
            std::vector<TableRows> rows;
            rows.reserve(tables.size());
            for (std::size_t table = 0; table < tables.size(); ++table) {
                rows.push_back({history.rows[table].data(),
                                history.rows[table].size() / tables[table].schema.record_bytes()});
            }
            if (below(2) == 0) {
                log.append(id, rows);
            } else {
                open.push_back(log.begin_history(id));
                for (std::size_t table = 0; table < tables.size(); ++table) {
                    open.back().add(table, rows[table].records, rows[table].count);
                }
            }
            for (; !open.empty() && below(3) == 0; open.pop_front()) {
                open.front().finish();
            }
            if (below(50) == 0) {
                log.append_unnamed(2);
                all.insert(all.end(), 2, {log.batch(), {}, std::vector<Bytes>(tables.size())});
            }
        }
        for (RawOpenHistory& history : open) {
            history.finish();
        }
    }

    /// A log of just that table.
    [[nodiscard]] Reader alone(std::size_t table) const {
        const std::filesystem::path other = directory / (tables[table].name + ".hlog");
        RawWriter log(other, tables[table].schema, {.sync_on_close = false});
        for (const Finished& history : all) {
            log.set_batch(history.batch);
            const Bytes& rows = history.rows[table];
            keyed && !history.id ? log.append_unnamed(1)
                                 : log.append(history.id.value_or(0), rows.data(),
                                              rows.size() / tables[table].schema.record_bytes());
        }
        log.close();
        return Reader(other);
    }

    /// `all`, with only the records of that table whose x is 1.
    [[nodiscard]] AllFinished cut(std::size_t table) const {
        AllFinished kept = all;
        const std::ptrdiff_t bytes =
            static_cast<std::ptrdiff_t>(tables[table].schema.record_bytes());
        for (Finished& history : kept) {
            Bytes& rows = history.rows[table];
            for (auto at = rows.begin(); at != rows.end();) {
                at = at[8] == std::byte{1} ? at + bytes : rows.erase(at, at + bytes);
            }
        }
        return in_order(kept);
    }

    std::mt19937_64 random;
    bool keyed = below(4) != 0;
    Options options{.block_bytes = 4096 * (1 + below(8)),
                    .extent_bytes = 16384,
                    .sync_on_close = false,
                    .io = below(3) == 0 ? Io::background : Io::blocking};
    TempDir directory;
    std::filesystem::path path = directory / "tables.hlog";
    TableSchemas tables;
    std::vector<std::uint64_t> longest;
    AllFinished all;
};

constexpr std::uint64_t table_seeds = 40;

Bytes all_records(const Reader& reader, const Query& query) {
    Bytes records;
    Scan scan = reader.scan(query);
    while (const Chunk* chunk = scan.next()) {
        records.insert(records.end(), chunk->data.begin(), chunk->data.end());
    }
    return records;
}

}  // namespace

TEST_CASE("a walk gives each history once, whole, in any number of even shares") {
    for (std::uint64_t seed = 0; seed < table_seeds; ++seed) {
        CAPTURE(seed);
        RandomTables log(seed);
        const Reader reader(log.path);
        CHECK(reader.verify().damage.empty());
        const std::uint64_t count = 1 + log.below(5);
        AllFinished found;
        for (std::uint64_t index = 0; index < count; ++index) {
            const AllFinished share = walked(reader, {.share = {index, count}});
            CHECK(share.size() - log.all.size() / count <= 1);
            found.insert(found.end(), share.begin(), share.end());
        }
        REQUIRE(in_order(found) == in_order(log.all));

        const std::size_t table = log.below(log.tables.size());
        CHECK(in_order(walked(reader, {.where = "x == 1"}, log.tables[table].name)) ==
              log.cut(table));
        if (log.keyed) {
            std::erase_if(found, [](const Finished& history) {
                return history.batch == 0 || history.id < 40U || history.id > 90U;
            });
            CHECK(in_order(walked(reader, {.history = Range{40, 90}, .batch = Range{1, 9}})) ==
                  in_order(found));
        }
    }
}

TEST_CASE("one table of a log reads as a log of that table alone does") {
    for (std::uint64_t seed = 0; seed < table_seeds; ++seed) {
        CAPTURE(seed);
        RandomTables log(seed);
        const std::size_t table = log.below(log.tables.size());
        const Reader part = Reader(log.path).table(log.tables[table].name);
        const Reader alone = log.alone(table);
        CHECK(in_order(walked(part)) == in_order(walked(alone)));
        CHECK(part.bounds().back().max == alone.bounds().back().max);
        CHECK(part.bounds()[1].max == alone.bounds()[1].max);
        std::vector<Query> queries{{}, {.batch = Range{1, 3}, .where = "x > 1"}};
        if (log.keyed) {
            queries.push_back({.history = Range{30, 70}});
            const Query rows{.order = Order::key, .skip = 9, .limit = 200, .memory_bytes = 1 << 20};
            CHECK(all_records(part, rows) == all_records(alone, rows));
        }
        for (const Query& query : queries) {
            CHECK(part.digest(query) == alone.digest(query));
            CHECK(part.count(query).records == alone.count(query).records);
        }
        CHECK(part.count({.share = {0, 2}}).histories.value() +
                  part.count({.share = {1, 2}}).histories.value() ==
              log.all.size());
        CHECK(all_records(Reader(log.path), {}) == all_records(Reader(log.path).table("t0"), {}));
    }
}

TEST_CASE("filter and merge keep every history whole across the tables") {
    for (std::uint64_t seed = 0; seed < table_seeds / 2; ++seed) {
        CAPTURE(seed);
        RandomTables log(seed);
        const std::size_t table = log.below(log.tables.size());
        const std::filesystem::path cut = log.directory / "cut.hlog";
        const Order order = log.below(2) == 0 ? Order::key : Order::stored;
        filter(log.path, cut, {.where = "x == 1", .order = order},
               {.table = log.tables[table].name});
        CHECK(in_order(walked(Reader(cut))) == log.cut(table));
        const bool same = log.cut(table) == in_order(log.all);
        CHECK(diff(Reader(log.path), Reader(cut)).same() == same);
        CHECK((Reader(log.path).digest() == Reader(cut).digest()) == same);

        const std::vector parts{log.directory / "early.hlog", log.directory / "late.hlog"};
        filter(log.path, parts[0], {.batch = Range{0}});
        filter(log.path, parts[1], {.batch = Range{1, 9}});
        const std::filesystem::path merged = log.directory / "merged.hlog";
        merge(parts, merged, {.ordered = order == Order::key});
        CHECK(Reader(merged).digest() == Reader(log.path).digest());
        CHECK(Reader(merged).tables().back().name == log.tables.back().name);
        AllFinished found = walked(Reader(merged));
        CHECK(in_order(found) == in_order(log.all));
        if (order == Order::key && log.tables.size() > 1) {
            std::erase_if(found, [](const Finished& history) { return !history.id; });
            CHECK(std::is_sorted(found.begin(), found.end()));
        }
    }
}

}  // namespace hlog::test
