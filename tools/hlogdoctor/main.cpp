#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <sstream>

#include <hlog/limits.hpp>

#include "common/cli.hpp"
#include "hlogdoctor/supervisor.hpp"
#include "hlogdoctor/worker.hpp"

namespace hlog::doctor {

namespace {

constexpr const char* examples = R"(Probes:
  locks, windows, fetch-add, sync, bandwidth, options, large-transfers, rma, progress, shared-pointer

Examples:
  hlogdoctor /scratch/me                          starts jobs of 2 ranks
  hlogdoctor /scratch/me --launcher 'srun -N 4'   starts them your way
  mpiexec -n 4 hlogdoctor /scratch/me             uses the job that it is in

Started alone, it goes on in a new job after a probe aborts or hangs. Inside a job it
names that probe and stops.

Exit codes: 0 no defect; 1 a probe failed, aborted, hung or was not tried; 2 wrong call.)";

std::optional<std::uint64_t> rank_from_launcher() {
    for (const char* name : {"PMIX_RANK", "PMI_RANK", "PMI_ID", "OMPI_COMM_WORLD_RANK"}) {
        if (const char* value = std::getenv(name)) {
            return tool::parse_count(name, value);
        }
    }
    return std::nullopt;
}

void require_range(const std::string& flag, std::uint64_t value, std::uint64_t least,
                   std::uint64_t most) {
    if (value < least || value > most) {
        tool::refuse(flag + " takes " + std::to_string(least) + " to " + std::to_string(most));
    }
}

/// The probes in `only`, or all if there are none, less those in `skip`.
std::vector<std::string> choose_probes(const std::vector<std::string>& only,
                                       const std::vector<std::string>& skip) {
    std::vector<std::string> probes = probe_names();
    std::erase_if(probes, [&](const std::string& name) {
        return (!only.empty() && std::count(only.begin(), only.end(), name) == 0) ||
               std::count(skip.begin(), skip.end(), name) != 0;
    });
    if (probes.empty()) {
        tool::refuse("no probe is left to run");
    }
    return probes;
}

int run(int argc, char** argv) {
    Settings settings;
    settings.launched_rank = rank_from_launcher();
    std::string directory;
    std::string launcher = HLOG_MPIEXEC " -n 2";
    std::vector<std::string> only;
    std::vector<std::string> skip;
    bool worker = false;

    CLI::App app("Tries this MPI and file system, and says which hlog options to use.",
                 "hlogdoctor");
    const auto add_probes = [&app](const char* flag, auto& names, const char* help) {
        app.add_option(flag, names, help)
            ->type_name("A,B")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->check(CLI::IsMember(probe_names()).description(""));
    };
    const auto add_size = [&app](const char* flag, std::uint64_t& bytes, const char* help) {
        const auto store = [flag, &bytes](const std::string& text) {
            bytes = tool::parse_bytes(flag, text);
        };
        tool::add_text(app, flag, "SIZE", store, help);
    };
    app.add_option("DIR", directory, "Where your logs will go")->required()->type_name("");
    const CLI::Option* launcher_option =
        app.add_option("--launcher", launcher, "Starts a job (" + launcher + ")")
            ->type_name("COMMAND");
    add_probes("--only", only, "Run these probes");
    add_probes("--skip", skip, "Leave these probes out");
    tool::add_count(app, "--timeout", settings.timeout_seconds,
                    "Seconds for a probe to answer (60)");
    add_size("--size", settings.bytes_per_rank, "What each rank writes for each speed (256M)");
    add_size("--transfer", settings.transfer_bytes, "The one write of large-transfers (1G)");
    app.add_flag("--worker", worker)->group("");
    app.footer(examples);
    if (!tool::parse_arguments(app, argc, argv, settings.launched_rank.value_or(0) != 0)) {
        return tool::exit_ok;
    }
    require_range("--timeout", settings.timeout_seconds, 1, 86400);
    require_range("--size", settings.bytes_per_rank, 4096, std::uint64_t{1} << 40);
    require_range("--transfer", settings.transfer_bytes, 1, limits::history_bytes);
    settings.directory = directory;
    settings.probes = choose_probes(only, skip);
    if (worker) {
        work(settings);
        return tool::exit_ok;
    }
    if (!settings.launched_rank) {
        std::istringstream words(launcher);
        settings.launcher.assign(std::istream_iterator<std::string>(words), {});
    } else if (launcher_option->count() != 0) {
        tool::refuse("--launcher is for starting hlogdoctor alone, not inside a job");
    }
    return supervise(settings);
}

}  // namespace

}  // namespace hlog::doctor

int main(int argc, char** argv) {
    return hlog::tool::run_program("hlogdoctor", [&] { return hlog::doctor::run(argc, argv); });
}
