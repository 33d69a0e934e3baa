// The command line of hlog-slab. simulate.cpp is the part to copy into a code of your own.

#include <sysexits.h>

#include <cmath>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>

#include <fmt/format.h>

#include <hlog/reader.hpp>

#include "common/cli.hpp"
#include "common/text.hpp"
#include "mpi_program.hpp"
#include "slab/simulate.hpp"
#include "writer_flags.hpp"

namespace {

namespace tool = hlog::tool;

constexpr const char* examples = R"(Examples:
  mpiexec -n 4 hlog-slab slab.hlog --histories 1e6
  mpiexec -n 4 hlog-slab long.hlog --histories 1e9             # stopped or killed on the way
  mpiexec -n 3 hlog-slab long.hlog --histories 1e9 --resume    # runs the rest
  hlogdump slab.hlog --where 'face == "back"' --hist energy)";

/// Nothing if the call only asked for help or the version.
std::optional<slab::Job> parse(int argc, char** argv, bool quiet) {
    slab::Job job;
    CLI::App app("Monte Carlo neutron transport through a slab. Logs each neutron that escapes.",
                 "hlog-slab");
    app.footer(examples);
    app.add_option("OUT", job.path, "The log to write")->required()->type_name("");
    tool::add_count(app, "--histories", job.histories, "Run histories 0 to N-1")->required();
    tool::add_count(app, "--seed", job.problem.seed, "Of the random streams (1)");
    const auto store_thickness = [&job](const std::string& text) {
        job.problem.thickness = tool::parse_real("--thickness", text);
        if (job.problem.thickness <= 0) {
            tool::refuse("--thickness takes a length above 0, not '" + text + "'");
        }
    };
    tool::add_text(app, "--thickness", "CM", store_thickness, "Of the slab (5)");
    tool::add_count(app, "--batch-size", job.batch_size, "Histories in each batch (0: all)");
    const auto store_interval = [&job](const std::string& text) {
        job.options.flush_interval = tool::parse_real("--flush-interval", text);
    };
    tool::add_text(app, "--flush-interval", "S", store_interval,
                   "Each rank flushes after this many seconds (5; 0: never)");
    tool::add_count(app, "--flush-every", job.flush_every,
                    "Each rank also flushes after N of its histories (0: never)");
    app.add_flag("--all-tables", job.all_tables,
                 "Also log source particles and collisions, as tables of their own");
    CLI::Option* replace = example::add_writer_flags(app, job.options);
    app.add_flag_callback(
           "--resume", [&job] { job.options.mode = hlog::Mode::resume; },
           "Run the histories that OUT lacks, on any number of ranks")
        ->excludes(replace);
    if (!tool::parse_arguments(app, argc, argv, quiet)) {
        return std::nullopt;
    }
    job.options.attributes = job.problem.attributes();
    job.options.attributes["batch_size"] = job.batch_size;
    return job;
}

std::string number(const hlog::Attribute& attribute) {
    return std::visit(
        []<class T>(const T& value) -> std::string {
            if constexpr (std::is_arithmetic_v<T>) {
                return fmt::format("{}", value);
            } else {
                return "of another type";
            }
        },
        attribute);
}

/// Histories of two problems in one log would be a sample of neither.
void require_same_problem(const slab::Job& job) {
    hlog::Attributes stored = hlog::Reader(job.path).attributes();
    stored.try_emplace("batch_size", std::uint64_t{0});  // Release 1.0 had no batches.
    for (const auto& [name, value] : job.options.attributes) {
        const auto found = stored.find(name);
        if (found == stored.end()) {
            tool::refuse(
                fmt::format("cannot resume {}: it has no attribute '{}', so it is not a "
                            "log of hlog-slab",
                            job.path, name));
        }
        if (number(found->second) != number(value)) {  // Another language may have stored it.
            tool::refuse(
                fmt::format("cannot resume {}: its {} is {}, but this run's is {}; "
                            "repeat the first run's options, or start another log",
                            job.path, name, number(found->second), number(value)));
        }
    }
}

void report(const slab::Job& job, std::uint64_t ranks, slab::Outcome outcome) {
    const hlog::Reader reader(job.path);
    const hlog::Counts all = tool::count_tables(reader);
    const std::uint64_t histories = all.histories.value();
    fmt::print("{}: {} in {}, written on {}\n", tool::terminal_safe(job.path),
               tool::counted(all.records, "record"),
               tool::counted(histories, "history", "histories"), tool::counted(ranks, "rank"));
    if (job.options.mode == hlog::Mode::resume) {
        fmt::print("resumed with {} done\n",
                   tool::counted(outcome.resumed, "history", "histories"));
    }
    if (outcome.stopped) {
        tool::notice("stopped by a signal; --resume runs the rest");
    }
    if (histories == 0) {
        return;
    }
    // A history has one uncollided neutron at most, so their number is binomial.
    const auto trials = static_cast<double>(histories);
    const double estimate =
        static_cast<double>(reader.count({.where = "collisions == 0"}).records) / trials;
    fmt::print("uncollided transmission: {:.6g} +/- {:.2g} from the log, {:.6g} analytic\n",
               estimate, std::sqrt(estimate * (1 - estimate) / trials),
               job.problem.uncollided_transmission());
}

}  // namespace

int main(int argc, char** argv) {
    slab::Outcome outcome;
    const int code = example::run_mpi_program("hlog-slab", [&](hlog::Share rank) {
        std::optional<slab::Job> job;
        example::all_or_none([&] {
            job = parse(argc, argv, rank.index != 0);
            if (job && job->options.mode == hlog::Mode::resume && rank.index == 0) {
                require_same_problem(*job);
            }
        });
        if (job) {
            outcome = slab::simulate(*job, rank);
            if (rank.index == 0) {
                report(*job, rank.count, outcome);
            }
        }
    });
    return code == tool::exit_ok && outcome.stopped ? EX_TEMPFAIL : code;
}
