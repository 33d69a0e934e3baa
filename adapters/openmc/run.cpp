#include "run.hpp"

#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <stdexcept>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <variant>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openmc/capi.h>
#include <openmc/cell.h>
#include <openmc/message_passing.h>
#include <openmc/openmp_interface.h>
#include <openmc/random_lcg.h>
#include <openmc/settings.h>
#include <openmc/simulation.h>
#include <openmc/source.h>
#include <openmc/surface.h>
#include <openmc/timer.h>
#include <openmc/version.h>

#include <hlog/mpi/writer.hpp>
#include <hlog/reader.hpp>

#include "common/program.hpp"
#include "common/text.hpp"
#include "mpi_program.hpp"
#include "recorder.hpp"
#include "vocabulary.hpp"

namespace hlog_openmc {

namespace {

namespace settings = openmc::settings;
namespace simulation = openmc::simulation;
namespace tool = hlog::tool;
using Log = hlog::mpi::Writer<Crossing, Collision>;

void require_success(int status) {
    if (status != 0) {
        tool::refuse(std::string("OpenMC: ") + openmc_err_msg);
    }
}

/// Has OpenMC read the model. Returns false if it was only asked for its usage or its version.
bool load_model(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "openmc");
    std::vector<char*> argv;
    argv.reserve(arguments.size());
    for (std::string& argument : arguments) {
        argv.push_back(argument.data());
    }
    // OpenMC would read past the end.
    for (const char* flag : {"-n", "--particles", "-r", "--restart", "-s", "--threads"}) {
        if (arguments.back() == flag) {
            tool::refuse(arguments.back() + " needs a value");
        }
    }
    MPI_Comm world = MPI_COMM_WORLD;
    int status = 0;
    try {
        status = openmc_init(static_cast<int>(argv.size()), argv.data(), &world);
    } catch (const std::invalid_argument& error) {  // Its message is just "stoi", or the like.
        tool::refuse(fmt::format(
            "OpenMC cannot read a number among its options or in the model ({})", error.what()));
    }
    if (status != OPENMC_E_UNASSIGNED) {
        require_success(status);
        return true;
    }
    if (std::ranges::count(arguments, "-v") + std::ranges::count(arguments, "-?") == 0) {
        tool::refuse("an option is neither OpenMC's nor its own; see hlog-openmc --help");
    }
    return false;
}

void refuse_what_has_no_histories() {
    const char* mode = nullptr;
    if (settings::run_mode == openmc::RunMode::PLOTTING) {
        mode = "plotting";
    } else if (settings::run_mode == openmc::RunMode::VOLUME) {
        mode = "a volume calculation";
    } else if (settings::run_mode == openmc::RunMode::PARTICLE) {
        mode = "a particle restart";
    } else if (settings::solver_type != openmc::SolverType::MONTE_CARLO) {
        mode = "the random ray solver";
    }
    if (mode != nullptr) {
        tool::refuse(fmt::format("{} has no batches of histories to log; use openmc for it", mode));
    }
}

void require_same_ranks() {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != openmc::mpi::n_procs) {
        tool::refuse(
            fmt::format("this OpenMC was built without MPI, so it cannot use {} ranks", ranks));
    }
}

/// A flag for each index. `indices` maps the model's IDs to them.
std::vector<bool> chosen(const Ids& ids, const std::unordered_map<int, int>& indices,
                         std::string_view noun) {
    std::vector<bool> flags(indices.size(), !ids);
    for (const std::uint64_t id : ids.value_or(Ids::value_type{})) {
        const auto found = indices.find(static_cast<int>(id));
        if (!std::in_range<int>(id) || found == indices.end()) {
            tool::refuse(fmt::format("--{0}s: the model has no {0} {1}", noun, id));
        }
        flags[found->second] = true;
    }
    return flags;
}

std::string as_text(const Ids& ids) {
    return !ids ? "all" : ids->empty() ? "none" : fmt::format("{}", fmt::join(*ids, ","));
}

std::string as_text(const hlog::Attribute& attribute) {
    return std::visit(
        []<class T>(const T& value) -> std::string {
            if constexpr (std::is_same_v<T, hlog::Bytes>) {
                return "bytes";
            } else {
                return fmt::format("{}", value);
            }
        },
        attribute);
}

/// A restart must agree with the log in each of these.
hlog::Attributes describe_run(const Job& job, const Watch& watch) {
    const bool eigenvalue = settings::run_mode == openmc::RunMode::EIGENVALUE;
    return {{"openmc.version", fmt::format("{}", fmt::join(openmc::VERSION, "."))},
            {"openmc.run_mode", eigenvalue ? "eigenvalue" : "fixed source"},
            {"openmc.energy_mode", settings::run_CE ? "continuous-energy" : "multi-group"},
            {"seed", openmc::openmc_get_seed()},
            {"openmc.particles", settings::n_particles},
            {"openmc.generations_per_batch", std::int64_t{settings::gen_per_batch}},
            {"openmc.inactive", std::int64_t{settings::n_inactive}},
            {strength_attribute, watch.strength},
            {"openmc.surfaces", as_text(job.surfaces)},
            {"openmc.cells", as_text(job.cells)}};
}

void require_same_run(const std::string& path, const hlog::Attributes& attributes) {
    if (!std::filesystem::exists(path)) {
        tool::refuse(
            fmt::format("cannot restart {}: there is no such log. Name the first run's "
                        "with --log, or pass --replace to log only the batches to come",
                        path));
    }
    const hlog::Attributes stored = hlog::Reader(path).attributes();
    for (const auto& [name, value] : attributes) {
        const auto found = stored.find(name);
        if (found == stored.end() || found->second != value) {
            tool::refuse(fmt::format(
                "cannot restart {}: it has {} = {}, but this run has {}", path, name,
                found == stored.end() ? "nothing" : as_text(found->second), as_text(value)));
        }
    }
}

/// The writer would refuse it too, but only after OpenMC has emptied its track file.
void refuse_existing_log(const Job& job) {
    const bool creates = job.options.mode == hlog::Mode::create && !settings::restart_run;
    example::all_or_none([&] {
        if (creates && openmc::mpi::master && std::filesystem::exists(job.path)) {
            tool::refuse(job.path +
                         " exists; name another log with --log, or pass --replace "
                         "(HLOG_OPENMC_LOG and HLOG_OPENMC_REPLACE=1 do the same)");
        }
    });
}

/// Call it once OpenMC has read any statepoint, which overrides the model's settings.
Log open_log(const Job& job, const Watch& watch) {
    hlog::Options options = job.options;
    options.threads = openmc::num_threads();
    options.attributes = describe_run(job, watch);
    if (settings::restart_run && options.mode != hlog::Mode::replace) {
        example::all_or_none([&] {
            if (openmc::mpi::master) {
                require_same_run(job.path, options.attributes);
            }
        });
        options.mode = hlog::Mode::resume;
        options.rollback_to_batch = simulation::current_batch;
        options.compression = hlog::Compression::none;  // Goes on with the log's.
    }
    return {MPI_COMM_WORLD, job.path, {"crossings", "collisions"}, options};
}

/// This rank's part of a generation, dealt to the threads as OpenMC deals it.
void transport_and_log(Log& log, const Watch& watch) {
    std::atomic<bool> failed = false;
    std::exception_ptr failure;
#pragma omp parallel
    {
        Recorder recorder(watch, log.appender(openmc::thread_num()));
#pragma omp for schedule(runtime)
        for (std::int64_t index = 1; index <= simulation::work_per_rank; ++index) {
            try {
                if (!failed.load(std::memory_order_relaxed)) {
                    recorder.run_history(index);
                }
            } catch (...) {
                if (!failed.exchange(true)) {
                    failure = std::current_exception();
                }
            }
        }
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

bool statepoint_may_follow() {
    const int batch = simulation::current_batch;
    return settings::statepoint_batch.contains(batch) ||
           (settings::trigger_on && batch >= settings::n_batches);
}

/// The steps of `openmc_next_batch`. Inactive batches are not logged, as they are not tallied.
void run_batch(Log& log, const Watch& watch) {
    openmc::initialize_batch();
    const int batch = simulation::current_batch;
    for (int& generation = simulation::current_gen = 1; generation <= settings::gen_per_batch;
         ++generation) {
        openmc::initialize_generation();
        example::all_or_none([&] {
            simulation::time_transport.start();
            if (batch > settings::n_inactive) {
                log.set_batch(batch);
                transport_and_log(log, watch);
            } else {
                openmc::transport_history_based();
            }
            simulation::time_transport.stop();
        });
        openmc::finalize_generation();
    }
    // No statepoint may be ahead of the log, or a restart from it would leave a gap.
    example::all_or_none([&] {
        log.set_batch(batch + 1);
        if (statepoint_may_follow()) {
            log.sync();
        }
    });
    openmc::finalize_batch();
}

void report(const std::string& path) {
    const hlog::Reader reader(path);
    const hlog::Counts crossings = reader.count();
    fmt::print(" {}: {} and {} in {}\n", tool::terminal_safe(path),
               tool::counted(crossings.records, "crossing"),
               tool::counted(reader.table("collisions").count().records, "collision"),
               tool::counted(crossings.histories.value(), "history", "histories"));
}

}  // namespace

void run(Job job) {
    if (!load_model(job.openmc_arguments)) {
        return;
    }
    refuse_what_has_no_histories();
    require_same_ranks();
    if (std::exchange(settings::event_based, false) && openmc::mpi::master) {
        tool::notice("event-based mode is turned off: the same histories run one by one");
    }
    if (job.path.empty()) {
        job.path = settings::path_output + "histories.hlog";
    }
    refuse_existing_log(job);
    Watch watch{.surfaces = chosen(job.surfaces, openmc::model::surface_map, "surface"),
                .cells = chosen(job.cells, openmc::model::cell_map, "cell")};
    if (settings::run_mode == openmc::RunMode::FIXED_SOURCE) {
        watch.strength = openmc::model::external_sources_probability.integral();
    }

    simulation::time_total.start();
    require_success(openmc_simulation_init());
    Log log = open_log(job, watch);
    while (simulation::current_batch < settings::n_max_batches && !simulation::satisfy_triggers) {
        run_batch(log, watch);
    }
    log.close();
    require_success(openmc_simulation_finalize());

    const bool reports = openmc::mpi::master && settings::verbosity >= 4;
    require_success(openmc_finalize());
    if (reports) {
        report(job.path);
    }
}

}  // namespace hlog_openmc
