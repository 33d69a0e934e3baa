#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "mpi/world.hpp"

namespace hlog::test {
namespace {

/// The histories below this are flushed before anything goes wrong.
constexpr std::uint64_t safe = 300;

void flush_safe_histories(Log& log) {
    append_share(log, 0, safe);
    log.flush();
    barrier();
}

void check_safe_histories_remain(const std::filesystem::path& path) {
    barrier();
    const Reader reader(path);
    CHECK(reader.verify().state == State::unclosed);
    CHECK(checked_ids(reader, {.history = Range{0, safe - 1}}) == ids_below(safe));
    CHECK(checked_ids(reader).size() >= safe);
    barrier();
}

/// Resumes the log, and checks that it then holds each history below `end` once.
void check_resumable(const std::filesystem::path& path, std::uint64_t end) {
    Log log(MPI_COMM_WORLD, path, small(AllocatorKind::fetch_add, Mode::resume));
    for (const std::uint64_t id : ids_below(end, rank(), ranks())) {
        if (!log.done(id)) {
            log.append(id, history(id));
        }
    }
    log.close();
    check_log(path, end);
}

void check_write_failure(ErrorCode code, const shim::Faults& faults) {
    for_each_allocator([&](AllocatorKind allocator, const SharedDir& dir) {
        const int handles = shim::live_handles();
        const std::string culprit = last_rank_named();
        Log log(MPI_COMM_WORLD, dir / "log", small(allocator));
        flush_safe_histories(log);
        const auto go_on = [&] {
            append_share(log, safe, 1000);
            log.sync();
        };
        if (rank() == last_rank()) {
            shim::faults = faults;
            check_error(code, culprit, go_on);
            shim::reset();
            check_error(code, culprit, [&] { log.flush(); });
        } else {
            go_on();
        }
        check_error_on_all(code, culprit, [&] { log.close(); });
        CHECK(shim::live_handles() == handles);
        check_safe_histories_remain(dir / "log");
        check_resumable(dir / "log", 1000);
        CHECK(dir.names() == "log");
    });
}

shim::Faults failing_writes(int error) {
    return {.errors = {{"MPI_File_write_at", error}, {"MPI_File_write_shared", error}}};
}

TEST_CASE("a failed write raises at once on its rank, and at close on all") {
    check_write_failure(ErrorCode::io, failing_writes(MPI_ERR_IO));
}

TEST_CASE("a full quota raises at once on its rank, and at close on all") {
    check_write_failure(ErrorCode::no_space, failing_writes(MPI_ERR_QUOTA));
}

TEST_CASE("a write that comes up short with no error is an error") {
    check_write_failure(ErrorCode::io, {.space = 4096 + 1000});
}

TEST_CASE("a failed sync raises at once on its rank, and at close on all") {
    check_write_failure(ErrorCode::io, {.sync_errno = EIO});
    check_write_failure(ErrorCode::io, {.errors = {{"MPI_File_sync", MPI_ERR_IO}}});
}

TEST_CASE("a quota that shows only at a sync is named as the cause") {
    check_write_failure(ErrorCode::no_space, {.sync_errno = EDQUOT});
}

TEST_CASE("a sync error that the kernel reports once reaches every appender") {
    const SharedDir dir;
    Log log(MPI_COMM_WORLD, dir / "log", {.threads = 2});
    for (const std::size_t thread : {0, 1}) {
        log.appender(thread).append(1, history(1));
        log.appender(thread).flush();
    }
    shim::faults.sync_errno = EIO;
    check_error(ErrorCode::io, "cannot sync", [&] { log.appender(0).sync(); });
    shim::reset();
    check_error(ErrorCode::io, "cannot sync", [&] { log.appender(1).sync(); });
    check_error_on_all(ErrorCode::io, "cannot sync", [&] { log.close(); });
}

TEST_CASE("a transfer past a cap goes on where it stopped") {
    for (const AllocatorKind allocator : {AllocatorKind::fetch_add, AllocatorKind::rma}) {
        const SharedDir dir;
        shim::faults.transfer_cap = 1500;
        write_log(dir / "log", 500, small(allocator));
        check_log(dir / "log", 500);
    }
}

TEST_CASE("a failure on one rank during close leaves no rank waiting and loses nothing") {
    for (const shim::Faults& faults : {failing_writes(MPI_ERR_IO), shim::Faults{.sync_errno = EIO},
                                       shim::Faults{.errors = {{"MPI_File_close", MPI_ERR_IO}}}}) {
        for_each_allocator([&](AllocatorKind allocator, const SharedDir& dir) {
            Options options = small(allocator);
            options.sync_on_close = true;
            Log log(MPI_COMM_WORLD, dir / "log", options);
            flush_safe_histories(log);
            append_share(log, safe, safe + 50);
            shim::faults = rank() == last_rank() ? faults : shim::Faults{};
            check_error_on_all(ErrorCode::io, last_rank_named(), [&] { log.close(); });
            shim::reset();
            check_resumable(dir / "log", safe + 50);
        });
    }
}

TEST_CASE("a rank that cannot open the file fails all, and the old log stays") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        write_log(dir / "log", 100);
        const int handles = shim::live_handles();
        if (rank() == last_rank()) {
            shim::faults.errors = {{"MPI_File_open", MPI_ERR_ACCESS}};
        }
        for (const Mode mode : {Mode::replace, Mode::resume}) {
            check_error_on_all(ErrorCode::io, last_rank_named(),
                               [&] { write_log(dir / "log", 0, small(allocator, mode)); });
        }
        CHECK(shim::live_handles() == handles);
        check_log(dir / "log", 100);
        CHECK(dir.names() == "log");
    });
}

void check_running_out_of_space(const std::filesystem::path& path, AllocatorKind allocator,
                                const std::string& cause) {
    Log log(MPI_COMM_WORLD, path, small(allocator));
    flush_safe_histories(log);
    check_error_on_all(ErrorCode::no_space, cause,
                       [&] { log.close_after([&] { append_share(log, safe, 200'000); }); });
    check_safe_histories_remain(path);
}

TEST_CASE("a real file-size limit is an error on every rank, and earlier blocks stay") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        rlimit before{};
        ::getrlimit(RLIMIT_FSIZE, &before);
        const rlimit limit{(2 << 20) + 1000, before.rlim_max};
        REQUIRE(::setrlimit(RLIMIT_FSIZE, &limit) == 0);
        check_running_out_of_space(dir / "log", allocator, "file-size limit");
        ::setrlimit(RLIMIT_FSIZE, &before);
    });
}

TEST_CASE("a real full disk is an error on every rank, and earlier blocks stay" *
          doctest::test_suite("small disk")) {
    const std::filesystem::path disk = std::getenv("HLOG_SMALL_DISK");
    for (const AllocatorKind allocator : allocators) {
        INFO(std::string(to_string(allocator)));
        check_running_out_of_space(disk / "log", allocator, "space");
        check_error_on_all(ErrorCode::no_space, "space",
                           [&] { write_log(disk / "second", 5000, small(allocator)); });
        if (rank() == 0) {
            std::filesystem::remove(disk / "log");
            std::filesystem::remove(disk / "second");
            CHECK(std::filesystem::is_empty(disk));
        }
    }
}

TEST_CASE("an exception in one rank's work reaches every rank through close_after") {
    const SharedDir dir;
    Log log(MPI_COMM_WORLD, dir / "log", small());
    check_error_on_all(ErrorCode::aborted, "lost particle", [&] {
        log.close_after([&] {
            append_share(log, 0, safe);
            if (rank() == last_rank()) {
                throw std::runtime_error("lost particle");
            }
        });
    });
    check_log(dir / "log", safe, State::unclosed);
}

TEST_CASE("a writer that an exception unwinds waits for nobody and leaves a recoverable log") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        try {
            Log log(MPI_COMM_WORLD, dir / "log", small(allocator));
            append_share(log, 0, safe);
            shim::reset();
            if (rank() == 0) {
                throw std::runtime_error("lost particle");
            }
            barrier();  // The others keep their writers until rank 0's is gone.
        } catch (const std::runtime_error&) {
            barrier();
        }
        CHECK(shim::seen.waiting_calls == 0);
        check_log(dir / "log", safe, State::unclosed);
        check_resumable(dir / "log", 2 * safe);
    });
}

TEST_CASE("a forked child leaves its rank's log and MPI handles alone") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        auto log = std::make_unique<Log>(MPI_COMM_WORLD, dir / "log", small(allocator));
        append_share(*log, 0, 100);
        const pid_t child = ::fork();
        if (child == 0) {
            ::alarm(60);
            try {
                log->close();
            } catch (const Error&) {
                log.reset();
            }
            ::_exit(log ? 1 : 0);
        }
        int status = -1;
        ::waitpid(child, &status, 0);
        CHECK(status == 0);
        append_share(*log, 100, 200);
        log->close();
        check_log(dir / "log", 200);
    });
}

TEST_CASE("a log that is deleted under the job raises on every rank") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        Log log(MPI_COMM_WORLD, dir / "log", small(allocator));
        append_share(log, 0, 100);
        if (rank() == 0) {
            std::filesystem::remove(dir / "log");
        }
        check_error_on_all(ErrorCode::not_found, "deleted", [&] { log.close(); });
    });
}

}  // namespace
}  // namespace hlog::test
