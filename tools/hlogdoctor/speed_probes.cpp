#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <random>
#include <vector>

#include <fmt/format.h>

#include <hlog/mpi/writer.hpp>
#include <hlog/reader.hpp>

#include "hlogdoctor/patience.hpp"
#include "hlogdoctor/probes.hpp"

namespace hlog::doctor {

namespace {

struct Step {
    std::uint64_t history = 0;
    std::array<double, 3> r{};
    std::array<double, 3> u{};
    double energy = 0;
    double weight = 1;
    std::int32_t cell = 0;
    std::int32_t number = 0;
};

auto hlog_describe(Tag<Step> /*tag*/) {
    return record(key("history", &Step::history), field("r", &Step::r), field("u", &Step::u),
                  field("energy", &Step::energy), field("weight", &Step::weight),
                  field("cell", &Step::cell), field("number", &Step::number));
}

constexpr std::size_t history_steps = 5;

/// Random walks in which every other step is a collision, so that they compress about as transport
/// data does. There are more than fit a block, since repeats would flatter compression.
std::vector<Step> make_walks() {
    std::mt19937_64 random(rank());
    std::uniform_real_distribution<double> uniform(-1, 1);
    std::vector<Step> steps(history_steps * 12000);
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const bool starts = i % history_steps == 0;
        Step& step = steps[i] = starts ? Step{.energy = 14} : steps[i - 1];
        const bool collides = starts || uniform(random) < 0;
        const double flight = std::abs(uniform(random));
        for (std::size_t axis = 0; axis < 3; ++axis) {
            step.u[axis] = collides ? uniform(random) : step.u[axis];
            step.r[axis] += flight * step.u[axis];
        }
        step.energy *= collides ? std::abs(uniform(random)) : 1;
        step.cell += collides ? 0 : 1;
        ++step.number;
    }
    return steps;
}

/// One way to write a log, and the best that it has done.
struct Trial {
    std::string words;  ///< As HLOG_OPTIONS spells `options`.
    Options options{};
    double seconds = INFINITY;
    double cpu_seconds = INFINITY;  ///< Of all ranks.
};

/// Collective. Leaves the log in the directory.
void run_trial(const Settings& settings, std::vector<Step>& walks, Trial& trial) {
    double cpu_seconds = 0;
    const double seconds = time_transfer(settings, settings.bytes_per_rank, [&](auto bytes) {
        const std::clock_t start = std::clock();
        mpi::Writer<Step> log(MPI_COMM_WORLD, settings.directory / "log", trial.options);
        log.close_after([&] {
            const std::uint64_t stride = ranks();
            std::uint64_t id = rank();
            for (std::uint64_t done = 0; done < bytes / sizeof(Step); done += history_steps) {
                const std::span history(&walks[done % walks.size()], history_steps);
                for (Step& step : history) {
                    step.history = id;
                }
                log.append(id, history);
                id += stride;
            }
        });
        cpu_seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    });
    MPI_Allreduce(MPI_IN_PLACE, &cpu_seconds, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    trial.seconds = std::min(trial.seconds, seconds);
    trial.cpu_seconds = std::min(trial.cpu_seconds, cpu_seconds);
}

/// Collective. Whether the log in the directory asked for direct writes in vain.
bool was_direct_refused(const Settings& settings) {
    bool refused = false;
    together([&] {
        refused = rank() == 0 && Reader(settings.directory / "log").runs().back().direct_refused;
    });
    return !first_text(refused ? "refused" : "").empty();
}

/// Times that differ by less than this factor may do so by chance.
constexpr double noise = 1.1;

/// Of those that are about as fast as any, the one that leaves the most CPU time to the simulation.
/// The earlier wins a tie.
Trial best_of(const std::vector<Trial>& trials) {
    const double fastest = std::min_element(trials.begin(), trials.end(), [](auto& a, auto& b) {
                               return a.seconds < b.seconds;
                           })->seconds;
    Trial best;
    for (const Trial& trial : trials) {
        if (trial.seconds <= noise * fastest && noise * trial.cpu_seconds < best.cpu_seconds) {
            best = trial;
        }
    }
    return best;
}

double megabytes(const Settings& settings) {
    return static_cast<double>(settings.bytes_per_rank) * ranks() / 1e6;
}

}  // namespace

Outcome probe_bandwidth(const Settings& settings) {
    const std::vector<char> block(std::size_t{1} << 20, 'h');
    const double raw_seconds = time_transfer(settings, settings.bytes_per_rank, [&](auto bytes) {
        const Stream file = open_stream(settings.directory / std::to_string(rank()), "w");
        for (std::uint64_t done = 0; done < bytes; done += block.size()) {
            const std::size_t count = std::min<std::uint64_t>(block.size(), bytes - done);
            check_system(std::fwrite(block.data(), 1, count, file.get()) == count, "cannot write");
        }
        check_system(::fsync(::fileno(file.get())) == 0, "cannot sync");
    });
    std::vector<Step> walks = make_walks();
    Trial log;
    run_trial(settings, walks, log);
    return {Verdict::ok,
            fmt::format("{:.0f} MB/s to the disk; a raw file per rank, {:.0f} MB/s",
                        megabytes(settings) / log.seconds, megabytes(settings) / raw_seconds)};
}

Outcome probe_options(const Settings& settings) {
    std::vector<Step> walks = make_walks();
    std::vector<Trial> trials;
    bool refused = false;
    for (const Compression compression : {Compression::none, Compression::fast}) {
        for (const Io io : {Io::blocking, Io::background, Io::direct}) {
            Trial trial{fmt::format("io={} compression={}", to_string(io), to_string(compression))};
            trial.options.io = io;
            trial.options.compression = compression;
            run_trial(settings, walks, trial);
            if (io == Io::direct && was_direct_refused(settings)) {
                refused = true;
            } else {
                trials.push_back(trial);
            }
        }
    }
    for (Trial& trial : trials) {
        run_trial(settings, walks, trial);
    }
    // Larger blocks cost memory and slow lookups, so they must be clearly faster.
    Trial best = best_of(trials);
    Trial large{best.words + " block_bytes=4M extent_bytes=64M", best.options};
    large.options.block_bytes = 4 << 20;
    large.options.extent_bytes = 64 << 20;
    for (int round = 0; round < 2; ++round) {
        run_trial(settings, walks, large);
    }
    trials.push_back(large);
    best = noise * large.seconds < best.seconds ? large : best;

    Outcome outcome{refused ? Verdict::limited : Verdict::ok,
                    refused ? "the file system refuses direct writes; the other choices give"
                            : "on made-up tracks, the choices give"};
    for (const Trial& trial : trials) {
        outcome.more.push_back(
            {"options", Verdict::detail,
             fmt::format("{:.1f} MB/s for {:.2f} CPU seconds a GB: {}",
                         megabytes(settings) / trial.seconds,
                         1e3 * trial.cpu_seconds / megabytes(settings), trial.words)});
    }
    outcome.more.push_back(
        {"options", Verdict::advice, fmt::format("export HLOG_OPTIONS=\"{}\"", best.words)});
    return outcome;
}

}  // namespace hlog::doctor
