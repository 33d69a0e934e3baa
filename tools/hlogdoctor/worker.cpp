#include "hlogdoctor/worker.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>

#include <fmt/format.h>

#include "common/text.hpp"
#include "hlogdoctor/probes.hpp"

namespace hlog::doctor {

namespace {

struct Probe {
    const char* name;
    Outcome (*run)(const Settings&);
};

constexpr std::array<Probe, 9> probes{{
    {"locks", probe_locks},
    {"windows", probe_windows},
    {"fetch-add", [](const Settings& s) { return probe_allocator(s, AllocatorKind::fetch_add); }},
    {"sync", probe_sync},
    {"bandwidth", probe_bandwidth},
    {"large-transfers", probe_large_transfers},
    {"rma", [](const Settings& s) { return probe_allocator(s, AllocatorKind::rma); }},
    {"progress", probe_progress},
    {"shared-pointer",
     [](const Settings& s) { return probe_allocator(s, AllocatorKind::shared_pointer); }},
}};

std::string last_words;

/// Each rank ends itself when time is up, so that none is left behind on any host.
void give_up(int /*signal*/) {
    [[maybe_unused]] const ssize_t written =
        ::write(STDOUT_FILENO, last_words.data(), last_words.size());
    ::_exit(1);
}

void tell(const Finding& finding) {
    if (rank() == 0) {
        std::fputs(encode(finding).c_str(), stdout);
        std::fflush(stdout);
    }
}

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
    last_words = encode({"any", Verdict::hung});
    std::signal(SIGALRM, give_up);
    ::alarm(settings.start_seconds());
    MPI_Init(nullptr, nullptr);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const std::filesystem::path scratch = first_text(rank() == 0 ? settings.directory : "");
    tell({std::string(start_probe), Verdict::ok, describe_job()});

    for (const Probe& probe : probes) {
        if (std::count(settings.probes.begin(), settings.probes.end(), probe.name) == 0) {
            continue;
        }
        ::alarm(settings.timeout_seconds);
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
    }
    ::alarm(settings.start_seconds());
    MPI_Finalize();
}

}  // namespace hlog::doctor
