#include "hlogdoctor/supervisor.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <thread>

#include <fmt/format.h>

#include "common/program.hpp"
#include "hlogdoctor/child.hpp"
#include "hlogdoctor/report.hpp"

namespace hlog::doctor {

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The ranks time themselves out. The supervisor steps in when they are this much overdue.
constexpr std::uint64_t grace_seconds = 5;

Clock::time_point overdue_after(std::uint64_t seconds) {
    return Clock::now() + std::chrono::seconds(seconds + grace_seconds);
}

/// A directory for all that the probes write, removed with what it holds.
class Scratch {
public:
    explicit Scratch(const std::filesystem::path& parent)
        : path_(std::filesystem::absolute(parent) / "hlogdoctor-XXXXXX") {
        if (::mkdtemp(path_.data()) == nullptr) {
            throw Error(ErrorCode::io, fmt::format("cannot write in {}: {}", parent.string(),
                                                   std::strerror(errno)));
        }
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        std::error_code error;
        if (std::filesystem::remove_all(path_, error); error) {
            tool::notice(fmt::format("cannot remove {}: {}", path_, error.message()));
        }
    }

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
};

class Supervisor {
public:
    Supervisor(const Settings& settings, pid_t parent)
        : settings_(settings), parent_(parent), remaining_(settings.probes) {}

    int run() {
        if (settings_.launched_rank.value_or(0) != 0) {
            return accompany();
        }
        const Scratch scratch(settings_.directory);
        // A launcher lets each of its processes join MPI once, so under one there is one job.
        do {
            run_job(scratch.path());
        } while (!remaining_.empty() && !settings_.launched_rank && !interrupted());
        for (const std::string& probe : remaining_) {
            report_.add({probe, Verdict::untried, "the job had ended"});
        }
        return report_.conclude();
    }

private:
    [[nodiscard]] bool interrupted() const { return ::getppid() != parent_; }

    [[nodiscard]] std::vector<std::string> command(const std::string& directory) const {
        std::vector<std::string> words = settings_.launcher;
        words.insert(words.end(), {std::filesystem::read_symlink("/proc/self/exe"), "--worker",
                                   "--timeout", std::to_string(settings_.timeout_seconds), "--size",
                                   std::to_string(settings_.bytes_per_rank), "--transfer",
                                   std::to_string(settings_.transfer_bytes)});
        for (const std::string& probe : remaining_) {
            words.push_back("--only=" + probe);
        }
        words.push_back(directory);
        return words;
    }

    /// Follows one job to its end, and takes the probes that it reached off the list.
    void run_job(const std::string& directory) {
        Child job(command(directory));
        std::optional<std::string> running{start_probe};
        std::string complaint;  // The first thing that MPI said during the running probe.
        bool started = false;
        bool hung = false;
        std::uint64_t allowed = settings_.timeout_seconds;
        auto deadline = overdue_after(settings_.start_seconds());
        while (!job.end() && !hung && !interrupted()) {
            const std::optional<std::string> line = job.read_line(100ms);
            const std::optional<Finding> finding = line ? decode(*line) : std::nullopt;
            if (!finding) {
                if (line && complaint.empty() && line->find_first_not_of("-= ") != line->npos) {
                    complaint = ": " + *line;
                }
                hung = Clock::now() > deadline;
            } else if (finding->verdict == Verdict::hung) {
                hung = true;
            } else if (finding->verdict == Verdict::begun) {
                running = finding->probe;
                complaint.clear();
                std::erase(remaining_, finding->probe);
                report_.begin(finding->probe);
                allowed = settings_.timeout_seconds;
                deadline = overdue_after(allowed);
            } else if (finding->verdict == Verdict::working) {
                allowed = std::strtoull(finding->text.c_str(), nullptr, 10);
                deadline = overdue_after(allowed);
            } else {
                if (finding->probe == start_probe && std::exchange(started, true)) {
                    throw Error(ErrorCode::mismatch, wrong_launcher);
                }
                running.reset();
                report_.add(*finding);
            }
        }
        if (running == start_probe || !started) {
            throw Error(ErrorCode::io, fmt::format("the MPI job did not start ({}){}",
                                                   job.end().value_or("given up"), complaint));
        }
        if (running && hung) {
            report_.add(
                {*running, Verdict::hung, fmt::format("no answer in {} s{}", allowed, complaint)});
        } else if (running) {
            report_.add({*running, Verdict::aborted,
                         fmt::format("the job ended ({}){}",
                                     job.end().value_or("stopped from outside"), complaint)});
        } else if (!remaining_.empty() && !interrupted()) {
            throw Error(ErrorCode::io, "the MPI job ended between two probes" + complaint);
        }
    }

    /// Runs the worker of a rank other than 0, and leaves the report to rank 0.
    int accompany() {
        Child worker(command("."));
        while (!worker.end() && !interrupted()) {
            const std::optional<std::string> line = worker.read_line(100ms);
            const std::optional<Finding> finding = line ? decode(*line) : std::nullopt;
            if (finding && finding->probe == start_probe && finding->verdict != Verdict::hung) {
                throw Error(ErrorCode::mismatch, wrong_launcher);  // It takes itself for rank 0.
            }
            if (line && !finding) {
                tool::notice(fmt::format("rank {}: {}", *settings_.launched_rank, *line));
            }
        }
        if (worker.succeeded()) {
            return tool::exit_ok;
        }
        // Leaving now would make the launcher end the job before rank 0 has reported.
        const auto deadline = overdue_after(settings_.timeout_seconds + grace_seconds);
        while (Clock::now() < deadline && !interrupted()) {
            std::this_thread::sleep_for(100ms);
        }
        return exit_defect;
    }

    static constexpr const char* wrong_launcher =
        "the processes do not form one MPI job; use the launcher of the MPI that hlog was built "
        "with";

    const Settings& settings_;
    pid_t parent_;
    std::vector<std::string> remaining_;
    Report report_;
};

}  // namespace

int supervise(const Settings& settings) {
    // The work goes on in a session of its own. When a launcher or the user kills this process,
    // that one sees its parent go, ends the job and still removes the files.
    const pid_t self = ::getpid();
    const pid_t supervisor = ::fork();
    if (supervisor == 0) {
        ::setsid();
        std::signal(SIGPIPE, SIG_IGN);
        return Supervisor(settings, self).run();
    }
    int status = 0;
    if (supervisor < 0 || ::waitpid(supervisor, &status, 0) < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot run the supervisor");
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : tool::exit_error;
}

}  // namespace hlog::doctor
