// The figures of docs/scale.md that come from real ranks and real files.

#include <fmt/format.h>
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>

#include <hlog/mpi/reader.hpp>
#include <hlog/mpi/writer.hpp>

#include "common/cli.hpp"

namespace hlog::bench {
namespace {

struct Deposit {
    std::uint64_t id = 0;
    double energy = 0;
};

auto hlog_describe(Tag<Deposit> /*tag*/) {
    return record(key("id", &Deposit::id), field("energy", &Deposit::energy));
}

enum class Pattern : std::uint8_t { round_robin, chunks, random };

struct RestartCase {
    std::string path;
    std::uint64_t histories = 10'000'000;
    std::uint64_t records_every = 1;
    Pattern pattern = Pattern::round_robin;
    std::uint64_t rank = 0;
    std::uint64_t ranks = 1;

    /// One to one.
    static std::uint64_t scrambled(std::uint64_t number) {
        for (int round = 0; round < 2; ++round) {
            number = (number ^ number >> 32) * 0x9E3779B97F4A7C15;
        }
        return number ^ number >> 32;
    }

    [[nodiscard]] std::uint64_t id(std::uint64_t history) const {
        return pattern == Pattern::random ? scrambled(history) : history;
    }
};

/// The number after `name` in a file under /proc/self.
std::uint64_t own_figure(const char* file, std::string_view name) {
    std::ifstream in(std::string("/proc/self/") + file);
    for (std::string word; in >> word && word != name;) {
    }
    std::uint64_t figure = 0;
    in >> figure;
    return figure;
}

double over_ranks(double value, MPI_Op operation) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    return value;
}

void write_unclosed(const RestartCase& run) {
    mpi::Writer<Deposit> log(MPI_COMM_WORLD, run.path, {.mode = Mode::replace});
    const std::uint64_t chunk = run.pattern == Pattern::chunks ? 40 : 1;
    for (std::uint64_t round = 0; round * run.ranks * chunk < run.histories; ++round) {
        const std::uint64_t turn = run.pattern == Pattern::chunks ? run.scrambled(round) >> 32 : 0;
        const std::uint64_t first = (round * run.ranks + (run.rank + turn) % run.ranks) * chunk;
        for (std::uint64_t at = first; at < std::min(first + chunk, run.histories); ++at) {
            const Deposit deposit{run.id(at), 1.0};
            const bool empty = run.scrambled(at) % run.records_every != 0;
            log.append(deposit.id, std::span(&deposit, empty ? 0 : 1));
        }
    }
}

/// Rank 0 writes 100 times as much as each of the others.
void write_uneven(const RestartCase& run) {
    mpi::Writer<Deposit> log(MPI_COMM_WORLD, run.path, {.mode = Mode::replace});
    const std::uint64_t each = run.histories / (99 + run.ranks);
    const std::uint64_t end = (100 + run.rank) * each;
    for (std::uint64_t id = run.rank == 0 ? 0 : end - each; id < end; ++id) {
        log.append({id, 1.0});
    }
    log.close();
}

/// Prints what `open` costs, and hands its result to `check`.
template <class Open, class Check>
void report_opening(const RestartCase& run, const Open& open, const Check& check) {
    const double share = 1.0 * std::filesystem::file_size(run.path) / run.ranks;
    const std::uint64_t read_before = own_figure("io", "rchar:");
    const std::uint64_t peak_before = own_figure("status", "VmHWM:");
    const std::uint64_t held_before = own_figure("smaps_rollup", "Pss:");
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    const auto opened = open();
    const double seconds = over_ranks(MPI_Wtime() - start, MPI_MAX);
    const double read = over_ranks(own_figure("io", "rchar:") - read_before, MPI_MAX);
    const double peak = over_ranks(own_figure("status", "VmHWM:") - peak_before, MPI_MAX);
    if (over_ranks(check(opened) ? 0 : 1, MPI_MAX) != 0) {
        throw std::runtime_error("the log does not hold what was written");
    }
    const double held = over_ranks(1.0 * own_figure("smaps_rollup", "Pss:") - held_before, MPI_SUM);
    if (run.rank == 0) {
        fmt::print(
            "file {:.0f} MB, {:.2f} s; worst rank: read {:.1f} MB, {:.2f} shares, peak {:.0f} MB; "
            "all ranks hold {:.0f} MB\n",
            share * run.ranks / 1e6, seconds, read / 1e6, read / share, peak * 1024 / 1e6,
            held * 1024 / 1e6);
    }
}

void report_resume(const RestartCase& run) {
    const auto resume = [&run] {
        return mpi::Writer<Deposit>(MPI_COMM_WORLD, run.path, {.mode = Mode::resume});
    };
    report_opening(run, resume, [&run](const mpi::Writer<Deposit>& log) {
        bool right = log.resumed_histories() == run.histories;
        for (std::uint64_t at = run.rank; at < 2 * run.histories; at += 1009) {
            right = right && log.done(run.id(at)) == (at < run.histories);
        }
        return right;
    });
}

/// Each run is a process that resumes, flushes 12,000 bytes and is killed.
void report_kills(const std::string& path, std::uint64_t runs) {
    constexpr std::uint64_t each = 750;
    std::filesystem::remove(path);
    for (std::uint64_t run = 0; run < runs; ++run) {
        const pid_t child = ::fork();
        if (child == 0) {
            Writer<Deposit> log(path, {.mode = Mode::create_or_resume});
            for (std::uint64_t id = run * each; id < (run + 1) * each; ++id) {
                log.append({id, 1.0});
            }
            log.flush();
            std::raise(SIGKILL);
        }
        if (int status = 0; ::waitpid(child, &status, 0) != child || !WIFSIGNALED(status)) {
            throw std::runtime_error("a run has failed");
        }
    }
    if (Reader(path).count().histories != runs * each) {
        throw std::runtime_error("the log does not hold what was written");
    }
    fmt::print("{} killed runs: {:.1f} MB of records in a file of {:.1f} MB\n", runs,
               runs * each * sizeof(Deposit) / 1e6, std::filesystem::file_size(path) / 1e6);
}

int run(int argc, char** argv) {
    CLI::App app("Measures what it costs real ranks to open an unclosed log.", "hlog-restart");
    RestartCase run;
    std::string step;
    std::string pattern = "round-robin";
    std::uint64_t runs = 1000;
    const std::map<std::string, Pattern> patterns = {{"round-robin", Pattern::round_robin},
                                                     {"chunks", Pattern::chunks},
                                                     {"random", Pattern::random}};
    app.add_option("step", step, "write, then read or resume; uneven; or, without MPI, kills")
        ->required()
        ->check(CLI::IsMember({"write", "read", "resume", "uneven", "kills"}));
    app.add_option("path", run.path, "A scratch file")->required();
    app.add_option("--histories", run.histories, "The same for each step");
    app.add_option("--ids", pattern, "Likewise")->check(CLI::IsMember(patterns));
    app.add_option("--records-every", run.records_every, "One history in this many has a record")
        ->check(CLI::PositiveNumber);
    app.add_option("--runs", runs, "How many to kill")->check(CLI::PositiveNumber);
    if (!tool::parse_arguments(app, argc, argv)) {
        return tool::exit_ok;
    }
    if (step == "kills") {
        report_kills(run.path, runs);
        return tool::exit_ok;
    }
    run.pattern = patterns.at(pattern);
    MPI_Init(nullptr, nullptr);
    int number = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &number);
    run.rank = number;
    MPI_Comm_size(MPI_COMM_WORLD, &number);
    run.ranks = number;
    if (step == "write") {
        write_unclosed(run);
    } else if (step == "uneven") {
        write_uneven(run);
    } else if (step == "resume") {
        report_resume(run);
    } else {
        report_opening(
            run, [&run] { return mpi::open(MPI_COMM_WORLD, run.path); },
            [&run](const Reader& reader) { return reader.count().histories == run.histories; });
    }
    MPI_Finalize();
    return tool::exit_ok;
}

}  // namespace
}  // namespace hlog::bench

int main(int argc, char** argv) {
    return hlog::tool::run_program("hlog-restart", [&] { return hlog::bench::run(argc, argv); });
}
