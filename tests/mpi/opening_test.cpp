#include <cstdlib>
#include <fstream>

#include <hlog/mpi/reader.hpp>

#include "mpi/world.hpp"

namespace hlog::test {
namespace {

namespace fs = std::filesystem;

/// Collective. Changes the directory for as long as it lives.
struct WorkingIn {
    explicit WorkingIn(const fs::path& path) {
        barrier();
        fs::current_path(path);
    }
    ~WorkingIn() { fs::current_path(before); }

    fs::path before = fs::current_path();
};

TEST_CASE("a missing directory or log is an error on every rank") {
    const SharedDir dir;
    check_error_on_all(ErrorCode::not_found, "nowhere", [&] { write_log(dir / "nowhere/log", 0); });
    check_error_on_all(ErrorCode::not_found, "absent", [&] {
        write_log(dir / "absent", 0, small(AllocatorKind::fetch_add, Mode::resume));
    });
    check_error_on_all(ErrorCode::not_found, "absent",
                       [&] { mpi::open(MPI_COMM_WORLD, dir / "absent"); });
    CHECK(dir.names().empty());
}

TEST_CASE("an existing log is refused and kept") {
    const SharedDir dir;
    write_log(dir / "log", 100);
    check_error_on_all(ErrorCode::exists, "replace", [&] { write_log(dir / "log", 5); });
    check_log(dir / "log", 100);
    CHECK(dir.names() == "log");
}

TEST_CASE("the error names another MPI's launcher, if that has started several jobs of one rank") {
    if (ranks() != 1) {
        return;
    }
    const SharedDir dir;
    write_log(dir / "log", 100);
    ::setenv("OMPI_COMM_WORLD_SIZE", "4", 1);
    check_error_on_all(ErrorCode::exists, "launcher", [&] { write_log(dir / "log", 5); });
    ::setenv("OMPI_COMM_WORLD_SIZE", "1", 1);
}

TEST_CASE("create_or_resume starts a log, and then goes on with it") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        for (const std::uint64_t done : {0, 100}) {
            Log log(MPI_COMM_WORLD, dir / "log", small(allocator, Mode::create_or_resume));
            CHECK(log.resumed_histories() == done);
            append_share(log, done, done + 100);
            log.close();
        }
        check_log(dir / "log", 200);
    });
}

TEST_CASE("a file that is not a log is refused and kept") {
    const SharedDir dir;
    const std::string text = "a month of notes";
    if (rank() == 0) {
        std::ofstream(dir / "notes") << text;
    }
    for (const Mode mode : {Mode::resume, Mode::create_or_resume}) {
        check_error_on_all(ErrorCode::not_a_log, "notes", [&] {
            write_log(dir / "notes", 0, small(AllocatorKind::fetch_add, mode));
        });
    }
    check_error_on_all(ErrorCode::not_a_log, "notes",
                       [&] { mpi::open(MPI_COMM_WORLD, dir / "notes"); });
    CHECK(fs::file_size(dir / "notes") == text.size());
}

TEST_CASE("a resume with another record type is refused") {
    const SharedDir dir;
    write_log(dir / "log", 100);
    std::vector<Field> fields = schema_of<Step>().fields();
    fields.at(1).type = Type::float64;
    check_error_on_all(ErrorCode::mismatch, "'index'", [&] {
        mpi::RawWriter(MPI_COMM_WORLD, dir / "log", Schema(fields), {.mode = Mode::resume});
    });
    check_log(dir / "log", 100);
}

TEST_CASE("ranks that disagree all fail, naming the rank and the difference") {
    if (ranks() == 1) {
        return;
    }
    const SharedDir dir;
    write_log(dir / "log", 100);
    struct Call {
        fs::path path;
        std::vector<Field> fields = schema_of<Step>().fields();
        Options options{.mode = Mode::replace};
    };
    const auto check_difference = [&](const std::string& named, void (*change)(Call&)) {
        Call call{dir / "log"};
        if (rank() == last_rank()) {
            change(call);
        }
        for (const std::string& text : {named, last_rank_named()}) {
            check_error(ErrorCode::mismatch, text, [&] {
                mpi::RawWriter(MPI_COMM_WORLD, call.path, Schema(call.fields), call.options);
            });
        }
    };
    check_difference("'index'", [](Call& call) { call.fields.at(1).type = Type::float64; });
    check_difference("path", [](Call& call) { call.path += "2"; });
    check_difference("mode", [](Call& call) { call.options.mode = Mode::resume; });
    check_difference("allocator", [](Call& call) { call.options.allocator = AllocatorKind::rma; });
    check_difference("extent_bytes", [](Call& call) { call.options.extent_bytes = 1 << 16; });
    check_difference("threads", [](Call& call) { call.options.threads = 2; });
    check_difference("hints", [](Call& call) { call.options.hints["striping_unit"] = "1"; });
    check_log(dir / "log", 100);
    CHECK(dir.names() == "log");
}

TEST_CASE("a rank that sees another directory is named, and no log is touched") {
    if (ranks() == 1) {
        return;
    }
    const SharedDir common;
    const SharedDir apart;
    const WorkingIn working(rank() == last_rank() ? apart / "" : common / "");
    check_error_on_all(ErrorCode::not_found, last_rank_named(), [] { write_log("log", 0); });
    CHECK(common.names() + apart.names() == "");

    write_log(common / "log", 10);
    write_log(apart / "log", 20);
    check_error_on_all(ErrorCode::mismatch, last_rank_named(),
                       [] { write_log("log", 0, small(AllocatorKind::fetch_add, Mode::resume)); });
    check_error_on_all(ErrorCode::mismatch, last_rank_named(),
                       [] { mpi::open(MPI_COMM_WORLD, "log"); });
    check_log(common / "log", 10);
    check_log(apart / "log", 20);
}

TEST_CASE("a communicator that cannot write a log is refused") {
    const SharedDir dir;
    check_error(ErrorCode::invalid_argument, "MPI_COMM_NULL",
                [&] { Log(MPI_COMM_NULL, dir / "log"); });
    check_error(ErrorCode::invalid_argument, "MPI_COMM_NULL",
                [&] { mpi::open(MPI_COMM_NULL, dir / "log"); });
    if (ranks() > 1) {
        MPI_Comm half = MPI_COMM_NULL;
        MPI_Comm inter = MPI_COMM_NULL;
        PMPI_Comm_split(MPI_COMM_WORLD, rank() % 2, 0, &half);
        PMPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank() % 2, 0, &inter);
        check_error(ErrorCode::invalid_argument, "intercommunicator",
                    [&] { Log(inter, dir / "log"); });
        PMPI_Comm_free(&inter);
        PMPI_Comm_free(&half);
    }
}

TEST_CASE("a hint that MPI would abort on is refused") {
    const SharedDir dir;
    using Hint = std::pair<std::string, std::string>;
    for (const Hint& hint :
         {Hint{"", "1"}, Hint{"key", ""}, Hint{std::string(300, 'k'), "1"},
          Hint{"key", std::string(2000, 'v')}, Hint{std::string(1, '\0'), "1"}}) {
        check_error_on_all(ErrorCode::invalid_argument, "hint",
                           [&] { write_log(dir / "log", 0, {.hints = {hint}}); });
    }
    CHECK(dir.names().empty());
}

TEST_CASE("a short log that replaces a longer one shows none of it") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        write_log(dir / "log", 2000, small(allocator));
        Log log(MPI_COMM_WORLD, dir / "log", small(allocator, Mode::replace));
        check_log(dir / "log", 0, State::unclosed);
        log.close_after([&] { append_share(log, 0, 10); });
        check_log(dir / "log", 10);
        CHECK(dir.names() == "log");
    });
}

TEST_CASE("awkward paths work, or the shared-pointer allocator refuses them") {
    std::string deep;
    while (deep.size() < 1000) {
        deep += std::string(199, 'd') + "/";
    }
    for_each_allocator([&](AllocatorKind allocator, const SharedDir& dir) {
        if (rank() == 0) {
            fs::create_directories(dir / deep);
            fs::create_directories(dir / "12:30");
        }
        const WorkingIn working(dir / "");
        for (const std::string& path : std::vector<std::string>{
                 "a", "ufs:a", "run 12:30:00.hlog", "12:30/a", "größe 測定", "-%s\n", deep + "a",
                 std::string(199, 'n'), std::string(245, 'n'), std::string(255, 'n')}) {
            INFO(path);
            const auto write = [&] {
                write_log(path, 150, small(allocator));
                Log log(MPI_COMM_WORLD, path, small(allocator, Mode::resume));
                log.close_after([&] { append_share(log, 150, 200); });
                check_log(path, 200);
            };
            if (allocator == AllocatorKind::shared_pointer &&
                (path.size() >= 200 || path.find(':') != std::string::npos)) {
                check_error_on_all(ErrorCode::unsupported, "without a colon and of under 200",
                                   write);
            } else {
                write();
            }
            if (rank() == 0) {
                fs::remove(path);
            }
        }
        CHECK(dir.names() == "12:30 " + deep.substr(0, 199));
        check_error_on_all(ErrorCode::io, "too long",
                           [&] { write_log(std::string(256, 'n'), 0, small(allocator)); });
    });
}

TEST_CASE("a change of directory does not disturb an open log") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        const SharedDir elsewhere;
        const WorkingIn opening(dir / "..");
        const std::filesystem::path name =
            std::filesystem::path(dir / "log").parent_path().filename();
        Log log(MPI_COMM_WORLD, name / "log", small(allocator));
        const WorkingIn writing(elsewhere / "");
        log.close_after([&] {
            append_share(log, 0, 500);
            log.sync();
        });
        check_log(dir / "log", 500);
        CHECK(dir.names() + elsewhere.names() == "log");
    });
}

TEST_CASE("a second job on the same path is refused while any rank of the first has it open") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        std::optional<Log> first(std::in_place, MPI_COMM_WORLD, dir / "log", small(allocator));
        append_share(*first, 0, 300);
        first->flush();
        if (rank() != last_rank()) {
            first.reset();
        }
        for (const Mode mode : {Mode::resume, Mode::replace}) {
            check_error_on_all(ErrorCode::busy, "another job",
                               [&] { write_log(dir / "log", 0, small(allocator, mode)); });
        }
        CHECK(Reader(dir / "log").writer() == Liveness::alive);
        check_log(dir / "log", 300, State::unclosed);
        first.reset();
        barrier();
        CHECK(Reader(dir / "log").writer() == Liveness::gone);
    });
}

TEST_CASE("of jobs that race to create one path, exactly one wins") {
    const SharedDir dir;
    std::uint64_t won = 1;
    try {
        write_log(dir / "log", 100, small(), MPI_COMM_SELF);
    } catch (const Error& error) {
        CHECK((error.code() == ErrorCode::exists || error.code() == ErrorCode::busy));
        won = 0;
    }
    CHECK(sum_over_ranks(won) == 1);
    check_log(dir / "log", 100);
    CHECK(dir.names() == "log");
}

TEST_CASE("opening and closing many times leaks no handle and leaves no side file") {
    const SharedDir dir;
    const auto descriptors = [] {
        return std::distance(fs::directory_iterator("/proc/self/fd"), {});
    };
    const auto open_and_close = [&](int times) {
        for (int turn = 0; turn < times; ++turn) {
            write_log(dir / "log", 10, small(allocators.at(turn % 3), Mode::replace));
            if (turn % 10 == 0) {
                check_error(ErrorCode::exists, "", [&] { write_log(dir / "log", 0); });
                CHECK(mpi::open(MPI_COMM_WORLD, dir / "log").count().histories == 10U);
            }
        }
    };
    open_and_close(3);  // MPI keeps some things from their first use on.
    const int handles = shim::live_handles();
    const auto open_descriptors = descriptors();
    open_and_close(ranks() == 2 ? 1000 : 12);
    CHECK(shim::live_handles() == handles);
    CHECK(descriptors() == open_descriptors);
    CHECK(dir.names() == "log");
}

}  // namespace
}  // namespace hlog::test
