#include "hlogdoctor/worker.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/format.h>

#include "common/text.hpp"
#include "hlogdoctor/patience.hpp"
#include "hlogdoctor/probes.hpp"

namespace hlog::doctor {

namespace {

struct Probe {
    const char* name;
    Outcome (*run)(const Settings&);
};

constexpr std::array<Probe, 10> probes{{
    {"locks", probe_locks},
    {"windows", probe_windows},
    {"fetch-add", [](const Settings& s) { return probe_allocator(s, AllocatorKind::fetch_add); }},
    {"sync", probe_sync},
    {"bandwidth", probe_bandwidth},
    {"options", probe_options},
    {"large-transfers", probe_large_transfers},
    {"rma", [](const Settings& s) { return probe_allocator(s, AllocatorKind::rma); }},
    {"progress", probe_progress},
    {"shared-pointer",
     [](const Settings& s) { return probe_allocator(s, AllocatorKind::shared_pointer); }},
}};

std::string describe_job() {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
    int length = 0;
    MPI_Get_library_version(version.data(), &length);
    std::string library(version.data());
    library.resize(std::min(library.find_first_of(",\n"), library.size()));
    std::replace(library.begin(), library.end(), '\t', ' ');
    return fmt::format("{}; {}", tool::counted(ranks(), "rank"), library);
}

Outcome attempt(const Probe& probe, const Settings& settings) {
    try {
        return probe.run(settings);
    } catch (const Error& error) {
        const bool refused = error.code() == ErrorCode::unsupported;
        return {refused ? Verdict::limited : Verdict::failed, error.what()};
    }
}

}  // namespace

std::vector<std::string> probe_names() {
    std::vector<std::string> names;
    names.reserve(probes.size());
    for (const Probe& probe : probes) {
        names.emplace_back(probe.name);
    }
    return names;
}

void work(Settings settings) {
    ::unsetenv("HLOG_OPTIONS");  // It would replace the options that the probes try.
    give_up_after(settings.start_seconds());
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const std::filesystem::path scratch = first_text(rank() == 0 ? settings.directory : "");
    tell({std::string(start_probe), Verdict::ok, describe_job()});

    for (const Probe& probe : probes) {
        if (std::count(settings.probes.begin(), settings.probes.end(), probe.name) == 0) {
            continue;
        }
        give_up_after(settings.timeout_seconds);
        tell({probe.name, Verdict::begun});
        settings.directory = scratch / probe.name;
        std::error_code ignored;  // The probe will say what is wrong.
        if (rank() == 0) {
            std::filesystem::create_directory(settings.directory, ignored);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        const Outcome outcome = attempt(probe, settings);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank() == 0) {
            std::filesystem::remove_all(settings.directory, ignored);
        }
        tell({probe.name, outcome.verdict, outcome.text});
        for (const Finding& line : outcome.more) {
            tell(line);
        }
    }
    give_up_after(settings.start_seconds());
    MPI_Finalize();
}

}  // namespace hlog::doctor
