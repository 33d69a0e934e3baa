// Options::io and HLOG_OPTIONS in a real job.

#include <cstdlib>

#include "mpi/world.hpp"

namespace hlog::test {
namespace {

TEST_CASE("each allocator writes in the background, or is refused by name") {
    int level = 0;
    MPI_Query_thread(&level);
    for (const Io io : {Io::background, Io::direct}) {
        for_each_allocator([&](AllocatorKind allocator, const SharedDir& dir) {
            Options options = small(allocator);
            options.io = io;
            options.threads = 2;
            if ((allocator != AllocatorKind::fetch_add && level != MPI_THREAD_MULTIPLE) ||
                (allocator == AllocatorKind::shared_pointer && io == Io::direct)) {
                check_error_on_all(ErrorCode::unsupported,
                                   "the " + std::string(to_string(allocator)) + " allocator",
                                   [&] { write_log(dir / "log", 1, options); });
                CHECK(dir.names().empty());
                return;
            }
            Log log(MPI_COMM_WORLD, dir / "log", options);
            const int waiting_calls = shim::seen.waiting_calls;
            for (const std::uint64_t id : ids_below(600, rank(), ranks())) {
                log.appender(id / 100 % 2).append(id, history(id));
            }
            log.flush();
            CHECK(shim::seen.waiting_calls == waiting_calls);
            check_log(dir / "log", 600, State::unclosed);
            log.close_after([&] { append_share(log, 600, 1000); });
            check_log(dir / "log", 1000);
            CHECK((shim::seen.calls_off_main_thread == 0 || level == MPI_THREAD_MULTIPLE));
        });
    }
}

TEST_CASE("rank 0's HLOG_OPTIONS counts on all ranks") {
    const SharedDir dir;
    shim::reset();
    ::setenv("HLOG_OPTIONS", rank() == 0 ? "io=background hints.striping_factor=8" : "junk", 1);
    Options options = small();
    options.hints = {{"striping_factor", "4"}, {"kept", "yes"}};
    write_log(dir / "log", 100, options);
    CHECK(Reader(dir / "log").runs().at(0).io == Io::background);
    CHECK(shim::seen.hints.back().at("striping_factor") == "8");
    CHECK(shim::seen.hints.back().at("kept") == "yes");

    ::setenv("HLOG_OPTIONS", rank() == 0 ? "io=quick" : "", 1);
    check_error_on_all(ErrorCode::invalid_argument, "'io=quick' in HLOG_OPTIONS",
                       [&] { write_log(dir / "other", 1); });
    ::unsetenv("HLOG_OPTIONS");
}

}  // namespace
}  // namespace hlog::test
