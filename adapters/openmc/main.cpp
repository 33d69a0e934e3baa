// The command line of hlog-openmc.

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/cli.hpp"
#include "mpi_program.hpp"
#include "run.hpp"
#include "writer_flags.hpp"

namespace {

namespace tool = hlog::tool;

constexpr const char* footer = R"(All other arguments go to OpenMC: hlog-openmc -? lists them.

Examples:
  hlog-openmc                                    # the model in this folder, to histories.hlog
  mpiexec -n 4 hlog-openmc -s 8 --log wall.hlog --surfaces 3 --cells none
  hlog-openmc -r statepoint.050.h5               # rolls the log back to batch 50, and goes on
  hlogdump histories.hlog --table collisions --hist ekin)";

hlog_openmc::Ids parse_ids(const std::string& flag, const std::vector<std::string>& words) {
    if (words == std::vector<std::string>{"all"}) {
        return std::nullopt;
    }
    std::set<std::uint64_t> ids;
    if (words != std::vector<std::string>{"none"}) {
        for (std::string word : words) {
            word.erase(0, word.find_first_not_of(' '));
            ids.insert(tool::parse_count(flag, word));
        }
    }
    return ids;
}

void add_ids(CLI::App& app, const std::string& flag, hlog_openmc::Ids& ids,
             const std::string& help) {
    const auto store = [flag, &ids](const std::vector<std::string>& words) {
        ids = parse_ids(flag, words);
    };
    app.add_option_function<std::vector<std::string>>(flag, store, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("IDS");
}

/// Nothing if the call only asked for help or the version.
std::optional<hlog_openmc::Job> parse(int argc, char** argv, bool quiet) {
    hlog_openmc::Job job;
    CLI::App app("Runs an OpenMC model, and logs its surface crossings and collisions.",
                 "hlog-openmc");
    app.footer(footer);
    app.allow_extras();
    app.add_option("--log", job.path, "The log to write (histories.hlog)")->type_name("OUT");
    add_ids(app, "--surfaces", job.surfaces, "Log crossings of these: 1,2,3, none or all (all)");
    add_ids(app, "--cells", job.cells, "Log collisions in these: 1,2,3, none or all (all)");
    example::add_writer_flags(app, job.options);
    // OpenMC's Python API can name the program, but cannot pass it options.
    for (CLI::Option* option : app.get_options()) {
        if (option != app.get_help_ptr()) {
            std::string name = "hlog_openmc_" + option->get_single_name();
            std::ranges::transform(name, name.begin(), [](char c) { return std::toupper(c); });
            option->envname(name);
        }
    }
    if (!tool::parse_arguments(app, argc, argv, quiet)) {
        return std::nullopt;
    }
    job.openmc_arguments = app.remaining();
    return job;
}

}  // namespace

int main(int argc, char** argv) {
    return example::run_mpi_program("hlog-openmc", [&](hlog::Share rank) {
        std::optional<hlog_openmc::Job> job;
        example::all_or_none([&] { job = parse(argc, argv, rank.index != 0); });
        try {
            if (job) {
                hlog_openmc::run(*job);
            }
        } catch (const hlog::Error& error) {
            // OpenMC's Python API passes on only what follows this mark.
            throw hlog::Error(error.code(), std::string("ERROR: ") + error.what());
        }
    });
}
