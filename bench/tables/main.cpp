// Times writing the sample tracks as three tables against writing them as one, in one process and
// to the page cache. A history's first state is its source, and its last state its end.

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include <fmt/format.h>

#include <hlog/convert.hpp>

namespace {

namespace fs = std::filesystem;

constexpr int repeats = 200;  // 275 MB.
constexpr int rounds = 9;

struct State {
    std::uint64_t history;
    std::uint16_t track;
    std::uint16_t step;
    std::array<double, 3> r;
    std::array<double, 3> u;
    double energy;
    double time;
    double weight;
    std::int32_t cell;
};

auto hlog_describe(hlog::Tag<State> /*tag*/) {
    return hlog::record(hlog::key("history", &State::history), hlog::field("track", &State::track),
                        hlog::field("step", &State::step), hlog::field("r", &State::r),
                        hlog::field("u", &State::u), hlog::field("E", &State::energy),
                        hlog::field("time", &State::time), hlog::field("wgt", &State::weight),
                        hlog::field("cell_id", &State::cell));
}

using History = std::vector<State>;

std::vector<History> read_tracks(const fs::path& path) {
    const auto table = hlog::convert::open_npy(path);
    hlog::Bytes rows(table->rows() * table->schema().record_bytes());
    table->read(0, rows);
    std::vector<State> states(table->rows());
    hlog::Converter(table->schema(), hlog::schema_of<State>())(rows.data(), states.data(),
                                                               states.size());
    std::vector<History> histories;
    for (const State& state : states) {
        if (histories.empty() || histories.back().back().history != state.history) {
            histories.emplace_back();
        }
        histories.back().push_back(state);
    }
    std::erase_if(histories, [](const History& history) { return history.size() < 2; });
    return histories;
}

template <class Log, class Append>
void write(Log log, std::vector<History>& histories, Append append) {
    std::uint64_t id = 0;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        for (History& history : histories) {
            ++id;
            for (State& state : history) {
                state.history = id;
            }
            append(log, id, std::span<const State>(history));
        }
    }
    log.close();
}

struct Case {
    const char* name;
    std::function<void()> run;
    std::vector<double> seconds{};
};

void measure(std::vector<History>& histories, const fs::path& path, hlog::Compression compression) {
    const hlog::Options options{.sync_on_close = false, .compression = compression};
    const auto three = [&] {
        return hlog::Writer<State, State, State>(path, {"source", "steps", "ends"}, options);
    };
    const auto as_one = [](auto& log, auto id, auto states) { log.append(id, states); };
    const auto as_three = [](auto& log, auto id, auto states) {
        log.append(id, states.front(), states.subspan(1, states.size() - 2), states.back());
    };
    const auto in_steps = [](auto& log, auto id, auto states) {
        auto history = log.begin_history(id);
        history.template add<0>(states.front());
        for (const State& state : states.subspan(1, states.size() - 2)) {
            history.template add<1>(state);
        }
        history.template add<2>(states.back());
        history.finish();
    };
    std::array<Case, 3> cases{
        {{"one table", [&] { write(hlog::Writer<State>(path, options), histories, as_one); }},
         {"three tables", [&] { write(three(), histories, as_three); }},
         {"three, step by step", [&] { write(three(), histories, in_steps); }}}};
    double bytes = 0;
    for (int round = 0; round < rounds; ++round) {
        for (Case& each : cases) {
            const auto start = std::chrono::steady_clock::now();
            each.run();
            const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
            each.seconds.push_back(taken.count());
            if (bytes == 0) {
                const hlog::Reader log(path);
                bytes = static_cast<double>(log.count().records * log.schema().record_bytes());
            }
            fs::remove(path);
        }
    }
    for (Case& each : cases) {
        std::sort(each.seconds.begin(), each.seconds.end());
        fmt::print("{:5} {:20} {:.2f} GB/s, {:.2f} of one table\n", to_string(compression),
                   each.name, 1e-9 * bytes / each.seconds[rounds / 2],
                   cases[0].seconds[rounds / 2] / each.seconds[rounds / 2]);
    }
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 3) {
        throw std::runtime_error("usage: hlog-bench-tables openmc_tracks.npy DIRECTORY");
    }
    std::vector<History> histories = read_tracks(argv[1]);
    fmt::print("The aim for three tables is 0.8.\n");
    for (const auto compression : {hlog::Compression::none, hlog::Compression::fast}) {
        measure(histories, fs::path(argv[2]) / "tables.hlog", compression);
    }
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
}
