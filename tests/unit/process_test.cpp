// What happens to a writer's process and its file: forks, signals, time, deletion.

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <thread>

#include <hlog/output_file.hpp>
#include <hlog/writer.hpp>

#include "model/message.hpp"
#include "support/errors.hpp"
#include "support/records.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

/// Runs `body` in a forked child, and returns its wait status: 0 if `body` returned true.
int in_child(const std::function<bool()>& body) {
    const pid_t child = ::fork();
    if (child == 0) {
        ::alarm(60);
        bool passed = false;
        static_cast<void>(failure_of([&] { passed = body(); }));
        ::_exit(passed ? 0 : 1);
    }
    int status = -1;
    ::waitpid(child, &status, 0);
    return status;
}

struct Process {
    TempDir directory;
    std::filesystem::path path = directory / "run.hlog";

    static void append_hundred(Writer<Hit>& log, std::uint64_t first) {
        for (std::uint64_t id = first; id < first + 100; ++id) {
            log.append(Hit{.history = id});
        }
    }

    [[nodiscard]] std::uint64_t records() const { return Reader(path).count().records; }
};

TEST_CASE_FIXTURE(Process, "a forked child that ends leaves its parent's log and lock alone") {
    for (const auto& [interval, io] : {std::pair{0.0, Io::blocking},
                                       {1000.0, Io::blocking},
                                       {0.0, Io::background},
                                       {0.0, Io::direct}}) {
        std::optional<Writer<Hit>> log;
        log.emplace(path, Options{.mode = Mode::replace, .flush_interval = interval, .io = io});
        append_hundred(*log, 0);
        CHECK(in_child([&] {
                  log.reset();
                  return true;
              }) == 0);
        CHECK(records() == 0);
        CHECK(Reader(path).writer() == Liveness::alive);
        append_hundred(*log, 100);
        log->close();
        const Verification verified = Reader(path).verify();
        CHECK(verified.state == State::closed);
        CHECK(verified.counts.histories == 200);
    }
}

TEST_CASE_FIXTURE(Process, "a forked child's calls raise, and change nothing") {
    Writer<Hit> log(path, {.block_bytes = 8192});
    append_hundred(log, 0);
    const std::vector<std::function<void()>> calls = {
        [&] { log.append(7, hits_of(7, 2)); },
        [&] { log.append_each(hits_of(7, 1)); },
        [&] { log.append_unnamed(1); },
        [&] { append_hundred(log, 500); },  // Fills the block.
        [&] { log.flush(); },
        [&] { log.appender(0).sync(); },
        [&] { log.set_batch(1); },
        [&] { log.close(); },
        [&] { log.close_after([] { throw std::runtime_error("trouble"); }); },
    };
    for (const auto& call : calls) {
        CHECK(in_child([&] {
                  const auto failure = failure_of(call);
                  return failure && std::string(failure->what()).find("fork") != std::string::npos;
              }) == 0);
        CHECK(records() == 0);
    }
    log.close();
    CHECK(Reader(path).verify().counts.histories == 100);
}

TEST_CASE_FIXTURE(Process, "a forked child does not wait for threads that only its parent has") {
    for (const Io io : {Io::background, Io::direct}) {
        std::optional<Writer<Hit>> log;
        log.emplace(path, Options{.mode = Mode::replace, .block_bytes = 4096, .io = io});
        for (std::uint64_t first = 0; first < 1000; first += 100) {
            append_hundred(*log, first);
        }
        CHECK(in_child([&] {
                  const bool raised = failure_of([&] { append_hundred(*log, 5000); }) &&
                                      failure_of([&] { log->flush(); }) &&
                                      failure_of([&] { log->close(); });
                  log.reset();
                  return raised;
              }) == 0);
        log->close();
        CHECK(Reader(path).verify().counts.histories == 1000);
    }
}

TEST_CASE_FIXTURE(Process, "a forked child can write a log of its own") {
    const Writer<Hit> parents(directory / "parent.hlog");
    CHECK(in_child([&] {
              Writer<Hit> log(path);
              append_hundred(log, 0);
              log.close();
              return true;
          }) == 0);
    CHECK(records() == 100);
}

TEST_CASE_FIXTURE(Process, "a child that lives on does not keep an abandoned log locked") {
    std::optional<Writer<Hit>> log(std::in_place, path);
    const pid_t child = ::fork();
    if (child == 0) {
        ::alarm(60);
        ::pause();
        ::_exit(0);
    }
    REQUIRE(child > 0);
    log.reset();
    CHECK(Reader(path).writer() == Liveness::gone);
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
}

TEST_CASE_FIXTURE(Process, "a forked child leaves its parent's unfinished output") {
    std::optional<OutputFile> output(std::in_place, path, false);
    std::ofstream(output->path()) << "text";
    CHECK(in_child([&] {
              output.reset();
              return true;
          }) == 0);
    CHECK(std::filesystem::exists(output->path()));
}

TEST_CASE("a stop signal is noted only on request, and still ends a forked child") {
    for (const int number : {SIGTERM, SIGUSR1}) {
        const auto is_ended_by_it = [number] {
            const int status = in_child([number] {
                std::raise(number);
                return true;
            });
            return WIFSIGNALED(status) && WTERMSIG(status) == number;
        };
        CHECK(in_child([&] {
                  std::signal(number, SIG_DFL);  // The test framework has a handler.
                  const bool ended_before = is_ended_by_it();
                  catch_stop_signals();
                  const bool child_ended = is_ended_by_it();
                  const bool requested_before = stop_requested();
                  std::raise(number);
                  std::raise(number);
                  return ended_before && child_ended && !requested_before && stop_requested();
              }) == 0);
    }
}

TEST_CASE_FIXTURE(Process, "a flush interval holds when a burst of appends slows to a trickle") {
    Writer<Hit> log(path, {.threads = 2, .flush_interval = 0.02});
    for (std::size_t round = 0; round < 4; ++round) {
        Appender<Hit> appender = log.appender(round % 2);
        for (std::uint64_t id = 0; id < 1000; ++id) {
            appender.append(Hit{.history = id});
        }
        // A block holds far more than these, so only the interval can write them.
        const std::uint64_t before = records();
        for (int slow = 0; slow < 1000 && records() == before; ++slow) {
            std::this_thread::sleep_for(std::chrono::milliseconds(30));
            appender.append(Hit{});
        }
        CHECK(records() > before);
    }
}

TEST_CASE_FIXTURE(Process, "a flush interval that has not passed writes nothing") {
    Writer<Hit> log(path, {.flush_interval = INFINITY});
    append_hundred(log, 0);
    CHECK(records() == 0);
}

TEST_CASE_FIXTURE(Process, "a log that is deleted under its writer raises") {
    Writer<Hit> log(path);
    append_hundred(log, 0);
    SUBCASE("removed") {
        std::filesystem::remove(path);
    }
    SUBCASE("at the first flush") {
        std::filesystem::remove(path);
        check_error(ErrorCode::not_found, "deleted", [&] { log.flush(); });
    }
    SUBCASE("another file moved onto it") {
        std::ofstream(directory / "other") << "text";
        std::filesystem::rename(directory / "other", path);
    }
    SUBCASE("hidden, as NFS does") {
        std::filesystem::rename(path, directory / ".nfs000000000123abcd00000001");
    }
    check_error(ErrorCode::not_found, "deleted", [&] { log.close(); });
}

TEST_CASE_FIXTURE(Process, "a log that is renamed under its writer is whole") {
    Writer<Hit> log(directory / "first.hlog");
    append_hundred(log, 0);
    std::filesystem::rename(directory / "first.hlog", path);
    log.close();
    CHECK(records() == 100);
}

TEST_CASE_FIXTURE(Process, "a file that replaces another keeps its permissions") {
    using std::filesystem::perms;
    for (const perms mode : {perms{0600}, perms{0664}}) {
        std::ofstream(path) << "text";
        std::filesystem::permissions(path, mode);
        Writer<Hit>(path, {.mode = Mode::replace}).close();
        CHECK(std::filesystem::status(path).permissions() == mode);

        OutputFile output(path, true);
        std::ofstream(output.path()) << "text";
        output.commit();
        CHECK(std::filesystem::status(path).permissions() == mode);
    }
}

}  // namespace
}  // namespace hlog::test
