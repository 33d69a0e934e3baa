// Tallies and functions of whole histories, held against sums over the histories that were
// appended.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <random>

#include <hlog/progress.hpp>
#include <hlog/tally.hpp>
#include <hlog/writer.hpp>

#include "query/damage.hpp"
#include "support/errors.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

struct Deposit {
    std::uint64_t id = 0;
    std::int64_t cell = 0;
    double energy = 0;
};
using Deposits = std::vector<Deposit>;

struct Event {
    std::uint64_t batch = 0;
    std::optional<std::uint64_t> id{};
    Deposits hits{};
    Deposits source{};

    [[nodiscard]] bool reaches(std::int64_t cell) const {
        return std::ranges::count(hits, cell, &Deposit::cell) != 0;
    }
};

Schema deposit_schema(bool keyed) {
    return Schema({{.name = "id", .type = Type::uint64, .key = keyed},
                   {.name = "cell", .type = Type::int64},
                   {.name = "E"}});
}

/// The table "hits" comes after the table "source", if there is one.
struct RandomEvents {
    explicit RandomEvents(std::uint64_t seed)
        : random(seed), keyed(seed % 2 == 0), two(seed % 4 < 2) {
        TableSchemas tables{{"hits", deposit_schema(keyed)}};
        if (two) {
            tables.insert(tables.begin(), {"source", deposit_schema(keyed)});
        }
        Options options{.block_bytes = 4096, .sync_on_close = false};
        options.compression = seed % 3 == 0 ? Compression::fast : Compression::none;
        RawWriter log(directory / "log", tables, options);
        for (std::uint64_t batch = 0; batch < 4; batch += 1 + random() % 2) {
            log.set_batch(batch);
            for (std::uint64_t id = 0, end = 1 + random() % 400; id < end; ++id) {
                const Event& event =
                    all.emplace_back(Event{batch, id, draw(id, 4), draw(id, two ? 3 : 1)});
                std::vector<TableRows> rows{{event.hits.data(), event.hits.size()}};
                if (two) {
                    rows.insert(rows.begin(), {event.source.data(), event.source.size()});
                }
                log.append(id, rows);
            }
            const std::uint64_t unnamed = seed % 5 < 2 ? random() % 30 : 0;
            log.append_unnamed(unnamed);
            all.insert(all.end(), unnamed, {batch});
        }
        log.close();
    }

    Deposits draw(std::uint64_t id, std::uint64_t most) {
        Deposits rows(random() % most);
        for (Deposit& row : rows) {
            row = {id, static_cast<std::int64_t>(random() % 3),
                   static_cast<double>(random() % 40) / 4};
        }
        return rows;
    }

    [[nodiscard]] Reader hits() const { return Reader(directory / "log").table("hits"); }

    std::mt19937_64 random;
    bool keyed;
    bool two;
    TempDir directory;
    std::vector<Event> all;
};

struct Score {
    double value = 0;
    double weight = 1;
};

/// A tally, and what one history gives it.
struct Question {
    std::string axis;
    std::string weight;
    std::string where;
    std::function<std::vector<Score>(const Event&)> scores;
};

double energy_of(const Deposits& rows) {
    return std::accumulate(rows.begin(), rows.end(), 0.0,
                           [](double sum, const Deposit& row) { return sum + row.energy; });
}

template <class Scoring>
auto for_each_hit(Scoring score) {
    return [score](const Event& event) {
        std::vector<Score> scores;
        for (const Deposit& hit : event.hits) {
            if (const std::optional<Score> found = score(event, hit)) {
                scores.push_back(*found);
            }
        }
        return scores;
    };
}

std::optional<Score> only_if(bool holds, Score score) {
    return holds ? std::optional(score) : std::nullopt;
}

std::vector<Question> questions(bool two_tables) {
    using Scores = std::vector<Score>;
    const auto first_of = [](const Deposits& rows) { return rows.empty() ? NAN : rows[0].energy; };
    std::vector<Question> all{
        {"E", "cell - 0.5", "", for_each_hit([](const Event&, const Deposit& hit) {
             return Score{hit.energy, static_cast<double>(hit.cell) - 0.5};
         })},
        {"E", "sum(E)", "cell == 1 && any(cell == 2)",
         for_each_hit([](const Event& event, const Deposit& hit) {
             return only_if(hit.cell == 1 && event.reaches(2), {hit.energy, energy_of(event.hits)});
         })},
        {"batch() + count(hits)", "1 / E", "batch() != 1",
         for_each_hit([](const Event& event, const Deposit& hit) {
             return only_if(event.batch != 1,
                            {static_cast<double>(event.batch + event.hits.size()), 1 / hit.energy});
         })},
        {"sum(E)", "", "", [](const Event& event) { return Scores{{energy_of(event.hits)}}; }},
        {"first(E)", "all(cell != 0) + batch()", "!any(cell == 1)",
         [=](const Event& event) {
             const Score score{first_of(event.hits),
                               static_cast<double>(!event.reaches(0) + event.batch)};
             return Scores(event.reaches(1) ? 0 : 1, score);
         }},
        {"max(E) - min(E)", "count(E == last(E))", "any(hits)", [](const Event& event) {
             if (event.hits.empty()) {
                 return Scores{};
             }
             const auto [min, max] = std::ranges::minmax(event.hits, {}, &Deposit::energy);
             const auto same =
                 std::ranges::count(event.hits, event.hits.back().energy, &Deposit::energy);
             return Scores{{max.energy - min.energy, static_cast<double>(same)}};
         }}};
    if (two_tables) {
        all.push_back(
            {"first(source.E)", "hits.E", "count(source) < 2",
             for_each_hit([=](const Event& event, const Deposit& hit) {
                 return only_if(event.source.size() < 2, {first_of(event.source), hit.energy});
             })});
        all.push_back({"sum(source.E)", "1 + sum(E)", "", [](const Event& event) {
                           return Scores{{energy_of(event.source), 1 + energy_of(event.hits)}};
                       }});
    }
    return all;
}

bool is_near(std::optional<double> found, double expected) {
    return found && std::abs(*found - expected) <= 1e-12 * (1e-3 + std::abs(expected));
}

/// Checks one result, which takes the scores whose values `holds`.
void check_result(const Tally& found, const std::vector<Event>& events, const Question& question,
                  ErrorsOver errors, const std::function<bool(double)>& holds) {
    std::map<std::uint64_t, std::pair<double, double>> groups;  // The sum and N of each.
    std::uint64_t records = 0;
    double sum = 0;
    for (const Event& event : events) {
        auto& group = groups[errors == ErrorsOver::batches ? event.batch : groups.size()];
        ++group.second;
        for (const Score& score : question.scores(event)) {
            if (std::isfinite(score.weight) && holds(score.value)) {
                ++records;
                sum += score.weight;
                group.first += score.weight;
            }
        }
    }
    const auto all = static_cast<double>(events.size());
    double squares = 0;
    for (const auto& [number, group] : groups) {
        squares += group.second * std::pow(group.first / group.second - sum / all, 2);
    }
    REQUIRE(found.records == records);
    REQUIRE(is_near(found.per_history, sum / all));
    REQUIRE(is_near(found.standard_error,
                    std::sqrt(squares / static_cast<double>(groups.size() - 1) / all)));
}

void check_tally(const BinnedTally& found, const std::vector<Event>& events,
                 const Question& question) {
    const auto check = [&](const Tally& result, const std::function<bool(double)>& holds) {
        check_result(result, events, question, found.errors(), holds);
    };
    REQUIRE(found.sample().histories == events.size());
    check(found.bin(0), [](double x) { return 1 <= x && x < 2.5; });
    check(found.bin(1), [](double x) { return 2.5 <= x && x <= 8; });
    check(found.below(0), [](double x) { return x < 1; });
    check(found.above(0), [](double x) { return x > 8; });
    check(found.nans(0), [](double x) { return std::isnan(x); });
    check(found.outside(), [](double x) { return !(1 <= x && x <= 8); });
    check(found.sample().weight, [](double) { return true; });
}

TEST_CASE("a tally is that of the histories: whole, on threads, and added up from shares") {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        RandomEvents log(seed);
        const Reader hits = log.hits();
        Query query;
        if (log.keyed && seed % 5 >= 3) {
            query.history = Range{0, 200};
            query.history->first = log.all.size() > 900 ? 30 : 0;
            std::erase_if(log.all,
                          [&](const Event& event) { return !query.history->contains(*event.id); });
        }
        for (const Question& question : questions(log.two)) {
            INFO("seed ", seed, ", axis ", question.axis);
            const std::vector<Axis> axes{{question.axis, {.edges = {1, 2.5, 8}}}};
            query.where = question.where;
            TallyOptions options{question.weight, query, static_cast<ErrorsOver>(log.random() % 2),
                                 1 + log.random() % 3};
            check_tally(tally(hits, axes, options), log.all, question);

            std::optional<BinnedTally> added;
            for (std::uint64_t index = 0, count = 2 + log.random() % 30; index < count; ++index) {
                options.query.share = {index, count};
                const auto share = BinnedTally::from_bytes(tally(hits, axes, options).to_bytes());
                if (share.counts_histories() && question.where.empty()) {
                    REQUIRE(share.sample().records == share.sample().histories);
                }
                added = added ? *added + share : share;
            }
            check_tally(*added, log.all, question);
        }
    }
}

TEST_CASE("a filter of whole histories selects the same records in a count, a scan and a walk") {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        const RandomEvents log(seed);
        const Reader hits = log.hits();
        Query query{.where = log.two ? "cell != 0 && any(cell == 0) && count(source) != 1"
                                     : "cell != 0 && any(cell == 0)"};
        std::uint64_t expected = 0;
        for (const Event& event : log.all) {
            const auto others =
                event.hits.size() - std::ranges::count(event.hits, 0, &Deposit::cell);
            expected += event.reaches(0) && event.source.size() != 1 ? others : 0;
        }
        std::array<std::uint64_t, 4> found{};
        for (std::uint64_t index = 0; index < 7; ++index) {
            query.share = {index, 7};
            found[0] += hits.count(query).records;
            Scan scan =
                hits.scan({.share = query.share, .where = query.where, .order = Order::key});
            while (const Chunk* chunk = scan.next()) {
                found[1] += chunk->records;
            }
            for (const WholeHistory& history : hits.histories(query)) {
                found[2] += history.count("hits");
            }
            for (const WholeHistory& history : Reader(hits.path()).histories(query, "hits")) {
                found[3] += history.count("hits");
            }
        }
        CHECK((found == std::array{expected, expected, expected, expected}));
    }
}

struct Energies {
    TempDir directory;
    int made = 0;

    /// A history for each, and then `empty` more.
    Reader make(const std::vector<double>& energies, std::uint64_t empty = 0,
                Options options = {}) {
        const auto path = directory / std::to_string(++made);
        options.sync_on_close = false;
        RawWriter log(path, deposit_schema(false), options);
        for (const double energy : energies) {
            const Deposit row{.energy = energy};
            log.append_each(&row, 1);
        }
        log.append_unnamed(empty);
        log.close();
        return Reader(path);
    }
};

TEST_CASE_FIXTURE(Energies,
                  "each kind of axis puts an edge in the bin above it, and what is just below it "
                  "in the one before") {
    for (const Binning& binning :
         {Binning{.bins = 49, .limits = {{-0.7, 0.3}}},
          Binning{.bins = 70, .logarithmic = true, .limits = {{1e-5, 2e7}}},
          Binning{.bins = 3, .limits = {{-1.7e308, 1.7e308}}}, Binning::integers(-3, 8),
          Binning{.edges = {-INFINITY, 0, 0.625, INFINITY}}}) {
        const auto edges = tally(make({}), {{"E", binning}}).axes()[0].binning.edges;
        std::vector<double> values;
        for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
            values.insert(values.end(), {edges[bin], std::nextafter(edges[bin + 1], -INFINITY)});
        }
        values.push_back(edges.back());
        const BinnedTally found = tally(make(values), {{"E", binning}});
        for (std::size_t bin = 0; bin < found.size(); ++bin) {
            CHECK(found.bin(bin).records == (bin + 1 == found.size() ? 3 : 2));
        }
    }
}

TEST_CASE_FIXTURE(
    Energies, "the last axis runs fastest, and a miss counts once in all and once on each axis") {
    const Binning two = Binning::integers(0, 1);
    const BinnedTally found =
        tally(make({1, 6, 6, 99}),
              {{"E >= 2", two}, {"E % 2", two}, {"E / 6", Binning::integers(0, 2)}, {"E > 1", two}},
              {.weight = "E"});
    CHECK(found.size() == 24);
    CHECK(found.bin(6).sum == 1);
    CHECK(found.bin(12 + 2 + 1).sum == 12);
    CHECK((found.outside().sum == 99 && found.above(2).sum == 99 && found.above(0).sum == 0));
    CHECK(tally(make({9}), {{"E", two}, {"-E", two}}).outside().records == 1);
}

TEST_CASE_FIXTURE(Energies, "errors survive a large offset and weights at the ends of the range") {
    const auto error_of = [&](const std::vector<double>& weights) {
        return tally(make(weights), {}, {.weight = "E"}).bin(0).standard_error.value_or(0);
    };
    CHECK(error_of({1e15 - 1, 1e15 + 1}) == 1);
    CHECK(error_of({0.1, 0.1, 0.1}) == 0);
    CHECK(is_near(error_of({-1e300, 1e300}) / 1e300, 1));
    CHECK(is_near(error_of({-1e-300, 1e-300}) / 1e-300, 1));
    CHECK(tally(make({1e30, 1, -1e30}), {}, {.weight = "E"}).bin(0).sum == 1);
}

TEST_CASE_FIXTURE(Energies, "2^60 empty histories take no time, and a NaN spreads to its history") {
    constexpr std::uint64_t many = std::uint64_t{1} << 60;
    const Reader log = make({3, NAN}, many);
    const BinnedTally found = tally(log, {{"sum(E)", {.edges = {0, 1, 5}}}});
    CHECK(
        (found.bin(0).records == many && found.bin(1).records == 1 && found.nans(0).records == 1));
    CHECK(tally(log, {{"max(E)", {.bins = 1}}}).nans(0).records == many + 1);
}

TEST_CASE_FIXTURE(
    Energies,
    "without its grouping, a log gives sums but no errors, and no function of a history") {
    const Reader log = make({1, 2}, 4, {.grouping_known = false});
    const Tally found = tally(log, {}, {.weight = "E"}).bin(0);
    CHECK((found.per_history == 0.75 && !found.standard_error));
    check_error(ErrorCode::invalid_argument, "sum() is a function of a whole history",
                [&] { tally(log, {{"sum(E)"}}); });
    check_error(ErrorCode::invalid_argument, "any() is a function",
                [&] { static_cast<void>(log.count({.where = "any(E)"})); });
}

TEST_CASE("a lost block leaves a tally, its N and its batch") {
    const TempDir directory;
    write_blocks(directory / "log", 0, 4);
    damage_block(directory / "log", 1);
    check_error(ErrorCode::damaged, "checksum",
                [&] { tally(Reader(directory / "log"), {}, {.threads = 2}); });
    const Reader log(directory / "log", {.on_damage = OnDamage::skip});
    const Tally found = tally(log, {}, {.weight = "any(records)", .threads = 2}).bin(0);
    CHECK((found.records == 30 && found.per_history == 0.5));
}

TEST_CASE("what cannot be tallied is refused by name") {
    const RandomEvents events(0);
    const auto refused = [&](const std::string& text, const std::vector<Axis>& axes,
                             const TallyOptions& options = {},
                             ErrorCode code = ErrorCode::invalid_argument) {
        check_error(code, text, [&] { tally(events.hits(), axes, options); });
    };
    refused("in the weight at position 3", {}, {.weight = "E*w"});
    refused("as in first(source.E) or sum(source.E)", {{"source.E"}});
    refused("both 'hits' and 'source'", {{"sum(E * source.E)"}});
    refused("its filter is of single records", {{"sum(E)"}}, {.query = {.where = "cell == 2"}});
    refused("with skip or limit", {{"sum(E)"}}, {.query = {.limit = 5}});
    refused("edge 3 is not above edge 2", {{"E", {.edges = {0, 1, 1}}}});
    refused("up to 4 axes", std::vector<Axis>(5, {"E"}), {}, ErrorCode::limit);
    refused("may have 1 MiB", {{"E", {.bins = 10000}}}, {.memory_limit = 1 << 20},
            ErrorCode::limit);
    refused("use fewer bins", std::vector<Axis>(4, {"E", {.bins = SIZE_MAX}}), {},
            ErrorCode::limit);

    const BinnedTally one = tally(events.hits(), {{"E"}});
    check_error(ErrorCode::invalid_argument, "their tables differ",
                [&] { tally(events.hits(), {}) + tally(Reader(events.hits().path()), {}); });
    const Bytes bytes = one.to_bytes();
    for (std::size_t size = 0; size < bytes.size(); size += 7) {
        check_error(ErrorCode::damaged, "not a tally",
                    [&] { BinnedTally::from_bytes(std::span(bytes).first(size)); });
    }
}

TEST_CASE("a refresh during a tally changes neither its records nor its N") {
    const TempDir directory;
    RawWriter log(directory / "log", deposit_schema(true), {.sync_on_close = false});
    Reader reader(directory / "log");
    std::uint64_t id = 0;
    const auto grow = [&] {
        const Deposit deposit{id++, 0, 1};
        log.append_each(&deposit, 1);
        log.flush();
        reader.refresh();
    };
    grow();
    const ProgressScope scope([&](std::uint64_t /*done*/, std::uint64_t /*total*/) {
        const ProgressScope quiet([](std::uint64_t /*done*/, std::uint64_t /*total*/) {});
        grow();
    });
    const std::uint64_t before = id;
    const Sample tallied = tally(reader, {{"E"}}).sample();
    CHECK(id > before);
    CHECK(tallied.histories == tallied.records);
    const Sample surveyed = statistics(reader, {}).sample;
    CHECK(surveyed.histories == surveyed.records);
}

}  // namespace
}  // namespace hlog::test
