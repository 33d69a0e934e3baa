#include <chrono>
#include <fstream>
#include <set>
#include <thread>

#include "mpi/world.hpp"

namespace hlog::test {
namespace {

using namespace std::chrono_literals;

/// Sleeps outside MPI until `dir` holds a file named for each other rank, or patience runs out.
bool sleep_until_the_others_report(const SharedDir& dir) {
    const auto deadline = std::chrono::steady_clock::now() + 120s;
    for (int other = 0; other < ranks(); ++other) {
        while (other != rank() && !std::filesystem::exists(dir / std::to_string(other))) {
            if (std::chrono::steady_clock::now() > deadline) {
                return false;
            }
            std::this_thread::sleep_for(5ms);
        }
    }
    return true;
}

TEST_CASE("while one rank sleeps outside MPI, the others each fill 8 extents, flush and sync") {
    for (const int sleeper : std::set{0, last_rank()}) {
        const SharedDir dir;
        const std::uint64_t end = 1500 * ranks();
        Log log(MPI_COMM_WORLD, dir / "log", small());
        if (rank() == sleeper) {
            // The order of events is the proof. The long nap is left to two of the jobs.
            std::this_thread::sleep_for(sleeper == 0 && (ranks() == 3 || ranks() == 4) ? 2s : 0s);
            REQUIRE(sleep_until_the_others_report(dir));
            const Reader reader(dir / "log");
            std::vector<std::uint64_t> bytes(ranks());
            reader.blocks([&](const BlockInfo& block) { bytes.at(block.rank) += block.bytes; });
            for (int other = 0; other < ranks(); ++other) {
                CHECK((other == sleeper || bytes[other] >= 8 * small_extent));
            }
            CHECK(checked_ids(reader).size() == end - end / ranks());
        }
        append_share(log, 0, end);
        log.flush();
        log.sync();
        std::ofstream(dir / std::to_string(rank())).close();
        log.close();
        check_log(dir / "log", end);
    }
}

TEST_CASE("no collective or message passes between open and close") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        Log log(MPI_COMM_WORLD, dir / "log", small(allocator));
        CHECK(std::exchange(shim::seen, {}).waiting_calls > 0);
        append_share(log, 0, 500);
        log.flush();
        append_share(log, 500, 1000);
        log.sync();
        log.set_batch(1);
        append_share(log, 1000, 1500);
        CHECK(!shim::seen.writes.empty());
        CHECK(shim::seen.waiting_calls == 0);
        log.close();
        check_log(dir / "log", 1500);
    });
}

TEST_CASE("threads append at once, and call MPI only as its thread level allows") {
    int level = 0;
    MPI_Query_thread(&level);
    for_each_allocator([level](AllocatorKind allocator, const SharedDir& dir) {
        Options options = small(allocator);
        options.threads = 3;
        if (level < MPI_THREAD_SERIALIZED && allocator != AllocatorKind::fetch_add) {
            check_error_on_all(ErrorCode::unsupported, "MPI_THREAD_SERIALIZED",
                               [&] { write_log(dir / "log", 0, options); });
            CHECK(dir.names().empty());
            return;
        }
        const std::uint64_t writers = options.threads * ranks();
        const std::uint64_t end = 300 * writers;
        Log log(MPI_COMM_WORLD, dir / "log", options);
        shim::reset();
        std::vector<std::thread> threads;
        threads.reserve(options.threads);
        for (std::size_t thread = 0; thread < options.threads; ++thread) {
            threads.emplace_back([&, thread, first = rank() * options.threads + thread] {
                Appender<Step> appender = log.appender(thread);
                for (const std::uint64_t id : ids_below(end, first, writers)) {
                    appender.append(id, history(id));
                }
                appender.sync();
            });
        }
        for (std::thread& thread : threads) {
            thread.join();
        }
        const shim::Seen seen = shim::seen;
        log.close();
        check_log(dir / "log", end);
        if (level < MPI_THREAD_SERIALIZED) {
            CHECK(seen.calls_off_main_thread == 0);
            return;
        }
        const Query mine{.rank = Range{static_cast<std::uint64_t>(rank())}};
        CHECK(seen.writes.size() >= Reader(dir / "log").count(mine).blocks);
        CHECK((level == MPI_THREAD_MULTIPLE || seen.overlapping_calls == 0));
    });
}

TEST_CASE("a thread that may not call MPI cannot open a log") {
    int level = 0;
    MPI_Query_thread(&level);
    const SharedDir dir;
    const auto write = [&] { write_log(dir / "log", 100); };
    if (level < MPI_THREAD_SERIALIZED) {
        std::thread([&] { check_error(ErrorCode::unsupported, "main thread", write); }).join();
        CHECK(shim::seen.calls_off_main_thread == 0);
    } else {
        std::thread(write).join();
        check_log(dir / "log", 100);
    }
}

}  // namespace
}  // namespace hlog::test
