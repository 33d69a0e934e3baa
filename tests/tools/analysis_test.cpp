/// The library calls under --stats, --hist and --diff.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>

#include <hlog/diff.hpp>
#include <hlog/progress.hpp>
#include <hlog/statistics.hpp>
#include <hlog/writer.hpp>

#include "support/errors.hpp"
#include "support/temp_dir.hpp"

namespace {

using namespace hlog;
using test::check_error;

struct Row {
    std::uint64_t id = 0;
    double x = 0;
    double w = 1;
};
using Histories = std::vector<std::vector<Row>>;

Histories singles(const std::vector<double>& values) {
    Histories histories;
    for (const double x : values) {
        histories.push_back({{histories.size(), x}});
    }
    return histories;
}

struct Logs {
    test::TempDir directory;
    std::vector<Field> fields{
        {.name = "id", .type = Type::uint64, .key = true}, {.name = "x"}, {.name = "w"}};
    Options options{.block_bytes = 4096, .sync_on_close = false};
    int made = 0;

    Reader make(const Histories& histories, std::uint64_t empty = 0) {
        const auto path = directory / std::to_string(++made);
        RawWriter log(path, Schema(fields, sizeof(Row)), options);
        for (const auto& history : histories) {
            log.append(history[0].id, history.data(), history.size());
        }
        log.append_unnamed(empty);
        log.close();
        return Reader(path);
    }
};

Column column(const Reader& log, const char* name) {
    return log.schema().column(name);
}

ColumnStatistics statistics_of(const Reader& log, const char* name, bool weighted = false) {
    const auto weight = weighted ? std::optional(column(log, "w")) : std::nullopt;
    return statistics(log, log.schema().columns(name), weight).columns.at(0);
}

bool near(std::optional<double> value, double expected) {
    return value && std::abs(*value - expected) <= 1e-13 * std::abs(expected);
}

}  // namespace

TEST_CASE_FIXTURE(Logs, "the standard error is that of history sums, empty histories included") {
    const Tally tally = statistics_of(make({{{1, 1}, {1, 2}}, {{2, 5}}}, 2), "x").tally;
    CHECK(near(tally.per_history, 2));  // Of 3, 5, 0 and 0.
    CHECK(near(tally.standard_error, std::sqrt(18.0 / 3 / 4)));
}

TEST_CASE_FIXTURE(Logs, "one score among 2^60 histories has a relative error of one") {
    const Tally tally = statistics_of(make(singles({3}), std::uint64_t{1} << 60), "x").tally;
    CHECK(near(tally.standard_error, 3 * 0x1p-60));
}

TEST_CASE_FIXTURE(Logs, "one history has no standard error") {
    CHECK_FALSE(statistics_of(make(singles({3})), "x").tally.standard_error);
}

TEST_CASE_FIXTURE(Logs, "sums survive cancellation, and deviations a large offset") {
    CHECK(statistics_of(make(singles({1e30, 1, -1e30})), "x").tally.sum == 1);
    CHECK(near(statistics_of(make(singles({1e15 - 1, 1e15 + 1})), "x").deviation, 1));
    CHECK(near(statistics_of(make(singles({-1e300, 1e300})), "x").deviation, 1e300));
    const ColumnStatistics ids = statistics_of(make({{{UINT64_MAX}}, {{UINT64_MAX - 2}}}), "id");
    CHECK(std::get<std::uint64_t>(ids.bounds.min) == UINT64_MAX - 2);
    CHECK(near(ids.deviation, 1));
}

TEST_CASE_FIXTURE(Logs, "what is not finite is counted and not summed") {
    const Reader log = make({{{1, NAN}}, {{2, -INFINITY}}, {{3, 4, 0.5}}, {{4, 9, NAN}}});
    const ColumnStatistics x = statistics_of(log, "x", true);
    CHECK((x.nans == 1 && x.infinities == 1 && x.tally.records == 1));
    CHECK(std::get<double>(x.bounds.min) == -INFINITY);
    CHECK(near(x.mean, 4));
    CHECK(near(x.tally.per_history, 0.5));
}

TEST_CASE_FIXTURE(Logs, "weights that cancel leave a sum but no mean") {
    const ColumnStatistics x = statistics_of(make({{{1, 5, 1}}, {{2, 3, -1}}}), "x", true);
    CHECK(x.tally.sum == 2);
    CHECK((!x.mean && !x.deviation));
}

TEST_CASE_FIXTURE(Logs, "a bin holds its lower edge, and the last bin its upper edge too") {
    const Reader log = make(singles({-1, 0, 1, 1, 2, 3, INFINITY, NAN}));
    const Histogram result = histogram(log, column(log, "x"), {.bins = 2, .limits = {{0, 2}}});
    CHECK((result.edges == std::vector<double>{0, 1, 2}));
    CHECK((result.bins[0].records == 1 && result.bins[1].records == 3));
    CHECK((result.below.records == 1 && result.above.records == 2 && result.nans.records == 1));
}

TEST_CASE_FIXTURE(Logs, "default bins of integers span equally many values") {
    const Reader log = make(singles(std::vector<double>(90)));
    const Histogram result = histogram(log, column(log, "id"));
    CHECK(result.bins.size() == 18);
    for (const Tally& bin : result.bins) {
        CHECK(bin.records == 5);
    }
}

TEST_CASE_FIXTURE(Logs, "NaNs agree, and the zeros differ only without a tolerance") {
    const Reader first = make(singles({NAN, INFINITY, 0.0}));
    const Reader second = make(singles({-NAN, INFINITY, -0.0}));
    CHECK(diff(first, second).changed == 1);
    CHECK(diff(first, second, {.rtol = 1e-9}).same());
    CHECK(diff(first, make(singles({0, 1e308, 1e-300})), {.rtol = 0.9}).changed == 3);
}

TEST_CASE_FIXTURE(Logs, "a tolerance does not apply to integers") {
    fields[0].key = false;
    CHECK(diff(make({{{UINT64_MAX}}}), make({{{UINT64_MAX - 1}}}), {.rtol = 0.5}).changed == 1);
}

TEST_CASE_FIXTURE(Logs, "logs that differ only in their empty histories differ") {
    const Diff result = diff(make(singles({1})), make(singles({1}), 1));
    CHECK((!result.same() && result.equal == 1));
}

TEST_CASE_FIXTURE(Logs, "differing schemas are named, and their common columns compared") {
    const Reader first = make(singles({1, 2}));
    fields[2].name = "weight";
    const Reader second = make(singles({1, 3}));
    const Diff result = diff(first, second);
    CHECK(result.schema.value_or("").find("weight") != std::string::npos);
    REQUIRE(result.columns.size() == 1);
    CHECK((result.columns[0].name == "x" && near(result.columns[0].largest_relative, 1.0 / 3)));
    CHECK(diff(first, second, {.fields = {"x"}, .query = {.history = Range{0}}}).same());
    check_error(ErrorCode::invalid_argument, second.path(),
                [&] { diff(first, second, {.fields = {"w"}}); });
    fields[1].unit = "cm";
    CHECK(diff(first, make(singles({1, 2})), {.fields = {"x"}}).schema.has_value());
}

TEST_CASE_FIXTURE(Logs, "a changed value in a keyless log is found by its row") {
    fields[0].key = false;
    std::vector<std::pair<std::uint64_t, Value>> found;
    diff(make(singles({1, 2, 3, 4})), make(singles({1, 2, 7, 4})), {},
         [&](const HistoryDifference& difference) {
             found.emplace_back(difference.row, difference.values.at(0).values[1]);
         });
    CHECK((found == decltype(found){{2, 7.0}}));
}

TEST_CASE_FIXTURE(Logs, "a diff refuses what depends on the order of writing") {
    const Reader log = make(singles({1}));
    check_error(ErrorCode::invalid_argument, "limit",
                [&] { diff(log, log, {.query = {.limit = 1}}); });
}

TEST_CASE_FIXTURE(Logs, "shuffled histories pair as multisets, with repeated IDs or no key") {
    std::mt19937_64 random(1);
    for (int round = 0; round < 24; ++round) {
        CAPTURE(round);
        fields[0].key = round % 2 == 0;
        const double rtol = round % 4 < 2 ? 0 : 1e-6;
        // Few kinds make many equal histories; many kinds make few.
        const std::uint64_t kinds = round % 3 == 0 ? 5 : 2000;
        std::array<Histories, 2> sides;
        std::map<std::uint64_t, std::array<std::uint64_t, 2>> copies;
        for (int made_so_far = 0; made_so_far < 600; ++made_so_far) {
            const std::uint64_t kind = random() % kinds;
            for (const std::size_t side : {0, 1}) {
                if (round < 8 || random() % 10 != 0) {
                    const double noise = rtol * static_cast<double>(random() % 100) / 101;
                    const Row row{kind % 50, (static_cast<double>(kind) - 2) * (1 + noise)};
                    sides[side].emplace_back(kind % 97 == 3 ? 400 : kind % 3 + 1, row);
                    ++copies[kind][side];
                }
            }
        }
        std::shuffle(sides[1].begin(), sides[1].end(), random);
        std::uint64_t equal = 0;
        for (const auto& entry : copies) {
            equal += std::min(entry.second[0], entry.second[1]);
        }
        const Diff result = diff(make(sides[0]), make(sides[1]), {.rtol = rtol});
        CHECK(result.equal == equal);
        CHECK(result.changed + result.only_in[0] == sides[0].size() - equal);
        CHECK(result.changed + result.only_in[1] == sides[1].size() - equal);
    }
}

TEST_CASE_FIXTURE(Logs, "a long run of equal histories pairs in a small budget") {
    fields[0].key = false;
    Histories first(20000, {{0, 1}});
    first.resize(40000, {{0, 2}});
    const Histories second(first.rbegin(), first.rend());
    CHECK(diff(make(first), make(second), {.query = {.memory_bytes = 1 << 20}}).same());
}

TEST_CASE_FIXTURE(Logs,
                  "a long call reports rising progress up to its total, and can be cancelled") {
    const Reader log = make(singles(std::vector<double>(5000, 1)));
    const std::map<std::string, std::function<void()>> calls{
        {"statistics", [&] { statistics_of(log, "x"); }},
        {"histogram", [&] { histogram(log, column(log, "x")); }},
        {"digest", [&] { static_cast<void>(log.digest({.where = "x > 0"})); }},
        {"diff", [&] { diff(log, log); }}};
    for (const auto& call : calls) {
        INFO(call.first);
        std::vector<double> shares;
        {
            const ProgressScope scope([&](std::uint64_t done, std::uint64_t total) {
                if (total != 0) {
                    shares.push_back(static_cast<double>(done) / static_cast<double>(total));
                }
            });
            call.second();
        }
        REQUIRE(shares.size() >= log.count().blocks);
        CHECK(std::is_sorted(shares.begin(), shares.end()));
        CHECK(std::ranges::any_of(shares, [](double share) { return 0.4 < share && share < 0.6; }));
        CHECK(shares.back() > 0.9);

        int late_reports = 0;
        const ProgressScope scope([&](std::uint64_t done, std::uint64_t total) {
            if (done > total / 2) {
                ++late_reports;
                throw Error(ErrorCode::aborted, "enough");
            }
        });
        check_error(ErrorCode::aborted, "enough", call.second);
        CHECK(late_reports == 1);
    }
    CHECK(log.state() == State::closed);
    CHECK(statistics_of(log, "x").tally.sum == 5000);
}
