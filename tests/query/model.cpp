#include "query/model.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "analysis/selection_text.hpp"
#include "support/sim/job.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

constexpr std::uint64_t highest_id = std::numeric_limits<std::uint64_t>::max();

/// Filters, each with the same test in C++.
const std::map<std::string, bool (*)(const Row&)> filters{
    {"", [](const Row&) { return true; }},
    {"u[2] < 0", [](const Row& r) { return r.u[2] < 0; }},
    {"serial > 300 && serial <= 420",
     [](const Row& r) { return r.serial > 300 && r.serial <= 420; }},
    {"!(x < 40)", [](const Row& r) { return !(r.x < 40); }},
    {"x == 0 || x > 1e30", [](const Row& r) { return r.x == 0 || r.x > 1e30; }},
    {"id % 3 == 1 && u[0] != 2", [](const Row& r) { return r.id % 3 == 1 && r.u[0] != 2; }},
    {"id == 18446744073709551615", [](const Row& r) { return r.id == highest_id; }},
    {"serial < 0", [](const Row&) { return false; }},
};

Schema row_schema(bool keyed) {
    std::vector<Field> fields = schema_of<Row>().fields();
    fields[1].key = keyed;
    return Schema(fields, sizeof(Row));
}

std::vector<std::uint64_t> draw_ids(sim::Random& random, std::uint64_t count, bool repeats) {
    const std::uint64_t stride = random.one_in(3) ? random.between(2, 9) : 1;
    const std::uint64_t first =
        random.one_in(5) ? highest_id - (count - 1) * stride : random.below(2);
    const bool shuffled = random.one_in(3);
    const bool repeating = repeats && random.one_in(3);
    std::vector<std::uint64_t> ids;
    for (std::uint64_t i = 0; i < count; ++i) {
        ids.push_back(repeating && i > 0 && random.one_in(4) ? ids[random.below(i)]
                                                             : first + i * stride);
        if (shuffled) {
            std::swap(ids[i], ids[random.below(i + 1)]);
        }
    }
    return ids;
}

std::uint64_t draw_length(sim::Random& random) {
    constexpr std::array<std::uint64_t, 8> lengths{0, 0, 1, 1, 1, 2, 3, 10};
    return random.one_in(400) ? 1500 : lengths[random.below(lengths.size())];
}

void append(RawAppender appender, const History& history, bool keyed) {
    if (appender.batch() != history.batch) {
        appender.set_batch(history.batch);
    }
    const std::vector<Row> rows = rows_of({history});
    if (keyed && !history.id) {
        appender.append_unnamed(1);
    } else if (rows.size() == 1) {
        appender.append(rows.data());
    } else {
        appender.append(history.id.value_or(0), rows.data(), rows.size());
    }
}

bool selects(const std::optional<Range>& range, std::optional<std::uint64_t> value) {
    return !range || (value && range->contains(*value));
}

}  // namespace

Row make_row(std::uint64_t id, std::uint32_t serial) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const std::array<float, 4> special{std::nanf(""), infinity, -infinity, -0.0F};
    const std::uint32_t mixed = serial * 2654435761U >> 8;
    return {serial,
            id,
            {std::int16_t(serial % 5), std::int16_t(serial / 7), std::int16_t(mixed)},
            mixed % 97 < special.size() ? special[mixed % 97] : float(serial) / 8};
}

Bytes packed(const std::vector<Row>& rows) {
    static const std::size_t row_bytes = schema_of<Row>().packed().record_bytes();
    Bytes bytes(rows.size() * row_bytes);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        detail::pack(&bytes[i * row_bytes], rows[i]);
    }
    return bytes;
}

Histories sorted(Histories histories) {
    std::sort(histories.begin(), histories.end());
    return histories;
}

Histories with_records(Histories histories) {
    std::erase_if(histories, [](const History& history) { return history.serials.empty(); });
    return histories;
}

std::vector<Row> rows_of(const Histories& histories) {
    std::vector<Row> rows;
    for (const History& history : histories) {
        for (const std::uint32_t serial : history.serials) {
            rows.push_back(make_row(history.id.value_or(0), serial));
        }
    }
    return rows;
}

Histories collect(const Schema& schema, Scan& scan) {
    const Converter to_rows(schema, row_schema(schema.key() != nullptr));
    Histories found;
    while (const Chunk* chunk = scan.next()) {
        REQUIRE(chunk->data.size() == chunk->records * schema.record_bytes());
        Histories here;
        chunk->for_each_history([&](std::span<const std::byte> data) {
            std::vector<Row> rows(data.size() / schema.record_bytes());
            REQUIRE(!rows.empty());
            to_rows(data.data(), rows.data(), rows.size());
            History& history = here.emplace_back(History{chunk->batch});
            if (schema.key() != nullptr) {
                history.id = rows.front().id;
            }
            for (const Row& row : rows) {
                history.serials.push_back(row.serial);
            }
        });
        REQUIRE(std::ranges::equal(packed(rows_of(here)), chunk->data));
        REQUIRE(std::ranges::is_sorted(here, {}, &History::id));
        found.insert(found.end(), here.begin(), here.end());
        for (const IdRun& run : chunk->empty) {
            for (std::uint64_t i = 0; i < run.count; ++i) {
                found.push_back({chunk->batch, run.first + i * run.stride});
            }
        }
        found.insert(found.end(), chunk->unnamed, History{chunk->batch});
    }
    return found;
}

Histories collect(const Reader& reader, const Query& query) {
    Scan scan = reader.scan(query);
    return collect(reader.schema(), scan);
}

Histories content(const Reader& reader) {
    return sorted(collect(reader, {.empty_histories = true}));
}

Model::Model(const std::filesystem::path& path, const Recipe& recipe)
    : keyed_(recipe.seed % 6 != 0) {
    write(path, recipe);
    reader_.emplace(path);
    arrange_as_stored();
}

void Model::write(const std::filesystem::path& path, const Recipe& recipe) {
    sim::Random random(recipe.seed * 7919 + recipe.first_serial);
    sim::Disk disk;
    const bool single = random.one_in(3);
    const bool unnamed = !single && random.one_in(4);
    std::uint32_t serial = recipe.first_serial;
    std::uint64_t batch = random.below(2);
    const std::uint64_t runs = random.between(1, 2);
    for (std::uint64_t run = 0; run < runs; ++run) {
        const std::uint64_t ranks = random.between(1, 7);
        const std::uint64_t threads = random.one_in(4) ? 2 : 1;
        for (std::uint64_t batches = random.between(1, 3); batches > 0; --batches) {
            const std::uint64_t count = random.between(1, recipe.most_histories);
            const std::uint64_t dealt = random.one_in(2) ? 1 : random.between(1, count);
            const std::vector<std::uint64_t> ids = draw_ids(random, count, recipe.repeats);
            for (std::uint64_t i = 0; i < count; ++i) {
                History history{batch};
                if (!(unnamed && random.one_in(10))) {
                    history.id = keyed_ ? std::optional(ids[i]) : std::nullopt;
                    history.serials.resize(single ? 1 : draw_length(random));
                    std::generate(history.serials.begin(), history.serials.end(),
                                  [&] { return serial++; });
                }
                written_.push_back({run, i / dealt % ranks, random.below(threads), history});
            }
            batch += random.between(recipe.repeats && batches == 1 ? 0 : 1, 2);
        }
        const Options options{.mode = run == 0 ? Mode::create : Mode::resume,
                              .allocator = static_cast<AllocatorKind>(random.below(3)),
                              .block_bytes = 4096 * random.between(1, 3),
                              .extent_bytes = 16384,
                              .threads = threads,
                              .compression = static_cast<Compression>(
                                  recipe.seed % 2 == 0 ? 0 : 1 + recipe.seed / 2 % 2)};
        const bool closes = run + 1 < runs || !random.one_in(5);
        const std::uint64_t flush_odds = random.between(3, 300);
        sim::run(
            disk,
            {.ranks = ranks, .hosts = 1 + ranks / 4, .seed = recipe.seed + recipe.first_serial},
            [&](sim::Rank& rank) {
                RawWriter log = rank.open("log", row_schema(keyed_), options);
                for (const Written& entry : written_) {
                    if (entry.run == run && entry.rank == rank.number()) {
                        append(log.appender(entry.thread), entry.history, keyed_);
                        if (random.one_in(flush_odds)) {
                            log.flush();
                        }
                    }
                }
                closes ? log.close() : log.flush();
            });
    }
    disk.save("log", path);
}

// Where blocks end is the writer's choice, so that much is taken from the log.
void Model::arrange_as_stored() {
    const auto writer = [](const auto& of) { return std::tuple(of.run, of.rank, of.thread); };
    std::ranges::stable_sort(written_, {}, writer);
    std::span<Written> rest(written_);
    reader().blocks([&](const BlockInfo& block) {
        REQUIRE(block.histories <= rest.size());
        const std::span<Written> held = rest.first(block.histories);
        REQUIRE(std::ranges::all_of(held, [&](const Written& entry) {
            return writer(entry) == writer(block) && entry.history.batch == block.batch;
        }));
        std::ranges::stable_sort(held, {}, [](const Written& entry) { return entry.history.id; });
        rest = rest.subspan(block.histories);
    });
    REQUIRE(rest.empty());
}

Query Model::random_query(sim::Random& random) const {
    const auto any = [&]() -> const Written& { return written_[random.below(written_.size())]; };
    const auto range = [&](std::uint64_t a, std::uint64_t b) {
        return random.one_in(3) ? Range{a} : Range{std::min(a, b), std::max(a, b)};
    };
    Query query{.order = static_cast<Order>(random.below(3))};
    if (keyed_ && random.one_in(2)) {
        const std::uint64_t near = any().history.id.value_or(0) + random.below(2);
        query.history = range(near, random.one_in(2) ? near + 3 : any().history.id.value_or(0));
    }
    if (random.one_in(3)) {
        const std::uint64_t near = any().history.batch + random.below(2);
        query.batch = range(near, any().history.batch);
    }
    if (random.one_in(3)) {
        const std::uint64_t near = random.below(8);
        query.rank = range(near, any().rank);
    }
    if (random.one_in(2)) {
        query.where = std::next(filters.begin(), random.below(filters.size()))->first;
    }
    if (random.one_in(4)) {
        query.skip = random.below(random.one_in(2) ? 20 : 2 * written_.size());
    }
    if (random.one_in(4)) {
        query.limit = random.one_in(10) ? highest_id : random.below(random.one_in(2) ? 5 : 500);
    }
    return query;
}

Histories Model::answer(const Query& query) const {
    const auto passes = filters.at(query.where);
    Histories found;
    for (const Written& entry : written_) {
        History history = entry.history;
        if (selects(query.history, history.id) && selects(query.batch, history.batch) &&
            selects(query.rank, entry.rank)) {
            std::erase_if(history.serials, [&](std::uint32_t serial) {
                return !passes(make_row(history.id.value_or(0), serial));
            });
            found.push_back(std::move(history));
        }
    }
    if (query.order != Order::stored) {
        std::ranges::stable_sort(found, {}, [&](const History& history) {
            return std::pair(history.batch, query.order == Order::key ? history.id : std::nullopt);
        });
    }
    std::uint64_t row = 0;
    for (History& history : found) {
        std::erase_if(history.serials, [&](std::uint32_t /*serial*/) {
            const std::uint64_t number = row++;
            return number < query.skip || number - query.skip >= query.limit.value_or(highest_id);
        });
    }
    return found;
}

std::optional<std::uint64_t> Model::finished(const Query& query) const {
    // A history without an ID may or may not lie in a range of IDs.
    const Histories reached = answer({.batch = query.batch, .rank = query.rank});
    const bool all_named =
        std::ranges::all_of(reached, [](const History& history) { return history.id.has_value(); });
    if (query.skip != 0 || query.limit || (query.history && !all_named)) {
        return std::nullopt;
    }
    return answer(query).size();
}

void for_each_model(std::uint64_t count, Recipe recipe,
                    const std::function<void(const Model&, sim::Random&)>& check) {
    for (recipe.seed = 1; recipe.seed <= count; ++recipe.seed) {
        INFO("seed ", recipe.seed);
        const TempDir dir;
        sim::Random random(recipe.seed);
        check(Model(dir / "log", recipe), random);
    }
}

std::string describe(const Query& query) {
    return analysis::describe(query) + (query.order == Order::batch ? ", by batch" : "");
}

}  // namespace hlog::test
