#include <sys/stat.h>

#include <algorithm>
#include <fstream>

#include <hlog/mpi/reader.hpp>

#include "mpi/world.hpp"

namespace hlog::test {
namespace {

TEST_CASE("each allocator gives the content of a serial log, histories of three extents included") {
    const TempDir own;
    Writer<Step> serial(own / "log", small());
    serial.close_after([&] {
        for (const std::uint64_t id : ids_below(1000)) {
            serial.append(id, history(id));
        }
    });
    REQUIRE(history(long_history).size() * sizeof(Step) > 3 * small_extent);
    for_each_allocator([&](AllocatorKind allocator, const SharedDir& dir) {
        write_log(dir / "log", 1000, small(allocator));
        check_log(dir / "log", 1000);
        const Reader reader(dir / "log");
        CHECK(reader.digest() == Reader(own / "log").digest());
        CHECK(reader.history<Step>(long_history) == history(long_history));
        CHECK(checked_ids(reader, {.rank = Range{static_cast<std::uint64_t>(rank())}}) ==
              ids_below(1000, rank(), ranks()));
        CHECK(reader.runs().at(0).allocator == allocator);
        CHECK(dir.names() == "log");
    });
}

TEST_CASE("some or all ranks may write nothing") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        for (const int busy : {-1, 0, last_rank()}) {
            Log log(MPI_COMM_WORLD, dir / "log", small(allocator, Mode::replace));
            log.close_after([&] { append_share(log, 0, rank() == busy ? 300 : 0, MPI_COMM_SELF); });
            check_log(dir / "log", busy < 0 ? 0 : 300);
        }
    });
}

TEST_CASE("a small log is a small file") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        write_log(dir / "log", 5 * ranks(), {.allocator = allocator});
        check_log(dir / "log", 5 * ranks());
        struct stat status {};
        REQUIRE(::stat((dir / "log").c_str(), &status) == 0);
        const std::int64_t limit = (32 << 10) * std::max(4, ranks());
        CHECK(status.st_size < limit);
        CHECK(status.st_blocks * 512 < limit);
    });
}

TEST_CASE("every block goes through MPI-IO, in aligned frames") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        write_log(dir / "log", 1000, small(allocator));
        const std::vector<shim::Transfer>& writes = shim::seen.writes;
        std::uint64_t sent = 0;
        std::int64_t unplaced = 0;
        for (const shim::Transfer& write : writes) {
            CHECK((write.offset < 0 ? write.bytes : write.offset) % 4096 == 0);
            sent += write.bytes;
            unplaced += write.offset < 0 ? 1 : 0;
        }
        CHECK((unplaced > 0) == (allocator == AllocatorKind::shared_pointer));
        std::uint64_t stored = 0;
        const auto check_block = [&](const BlockInfo& block) {
            stored += block.bytes;
            const auto starts_block = [&](const shim::Transfer& write) {
                return write.offset == static_cast<MPI_Offset>(block.offset);
            };
            CHECK((std::any_of(writes.begin(), writes.end(), starts_block) || unplaced-- > 0));
        };
        Reader(dir / "log")
            .blocks(check_block, {.rank = Range{static_cast<std::uint64_t>(rank())}});
        CHECK(stored > 0);
        CHECK(sent > stored);
    });
}

TEST_CASE("two logs may be open at once, on different communicators") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        MPI_Comm half = MPI_COMM_NULL;
        PMPI_Comm_split(MPI_COMM_WORLD, rank() % 2, -rank(), &half);
        Log whole(MPI_COMM_WORLD, dir / "whole", small(allocator));
        const std::filesystem::path path = dir / (rank() % 2 == 0 ? "even" : "odd");
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
        if (allocator == AllocatorKind::rma && ranks(half) > 1) {
            CHECK_THROWS_WITH_AS(Log(half, path, small(allocator)),
                                 doctest::Contains("before Open MPI 5"), Error);
            allocator = AllocatorKind::fetch_add;
        }
#endif
        Log part(half, path, small(allocator));
        for (std::uint64_t first = 0; first < 500; first += 100) {
            append_share(whole, first, first + 100);
            append_share(part, first, first + 100, half);
        }
        PMPI_Comm_free(&half);
        whole.close();
        part.close();
        check_log(dir / "whole", 500);
        check_log(dir / "even", 500);
        check_log(dir / (ranks() > 1 ? "odd" : "even"), 500);
    });
}

TEST_CASE("the caller's messages and error handler are left alone") {
    const SharedDir dir;
    int received = -1;
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    write_log(dir / "log", 500);
    const int sent = 42;
    PMPI_Send(&sent, 1, MPI_INT, rank(), 7, MPI_COMM_WORLD);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(received == sent);
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    CHECK((handler == MPI_ERRORS_ARE_FATAL));
    MPI_Errhandler_free(&handler);
}

TEST_CASE("a resume on another number of ranks leaves each history there once") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        // All ranks but the last, if there are several, close a run with gaps in its IDs.
        MPI_Comm fewer = MPI_COMM_NULL;
        PMPI_Comm_split(MPI_COMM_WORLD, rank() < std::max(1, last_rank()) ? 0 : MPI_UNDEFINED, 0,
                        &fewer);
        if (fewer != MPI_COMM_NULL) {
            const bool may_be_refused = allocator == AllocatorKind::rma;  // By Open MPI 4.
            Log log(fewer, dir / "log",
                    small(may_be_refused ? AllocatorKind::fetch_add : allocator));
            append_share(log, 0, 200, fewer);
            append_share(log, 450, 600, fewer);
            log.close();
            PMPI_Comm_free(&fewer);
        }
        const auto go_on = [](Log& log, std::uint64_t end) {
            for (const std::uint64_t id : ids_below(end, last_rank() - rank(), ranks())) {
                if (!log.done(id)) {
                    log.append(id, history(id));
                }
            }
        };
        {
            Log never_closed(MPI_COMM_WORLD, dir / "log", small(allocator, Mode::resume));
            CHECK(never_closed.resumed_histories() == 350);
            go_on(never_closed, 300);
        }
        Log log(MPI_COMM_WORLD, dir / "log", small(allocator, Mode::resume));
        CHECK(log.resumed_histories() == 450);
        log.close_after([&] { go_on(log, 900); });
        check_log(dir / "log", 900);
        CHECK(Reader(dir / "log").runs().size() == 3);
    });
}

TEST_CASE("ranks that open a log together see one state of it, and share its histories out") {
    const SharedDir dir;
    const auto check_shares = [](const Reader& reader, std::uint64_t end) {
        const Share mine{static_cast<std::uint64_t>(rank()), static_cast<std::uint64_t>(ranks())};
        std::vector<int> readers(end);
        for (const std::uint64_t id : checked_ids(reader, {.share = mine})) {
            ++readers.at(id);
        }
        PMPI_Allreduce(MPI_IN_PLACE, readers.data(), static_cast<int>(end), MPI_INT, MPI_SUM,
                       MPI_COMM_WORLD);
        CHECK(readers == std::vector<int>(end, 1));
    };
    Log log(MPI_COMM_WORLD, dir / "log", small());
    append_share(log, 0, 400);
    log.flush();
    barrier();
    const Reader growing = mpi::open(MPI_COMM_WORLD, dir / "log");
    log.close_after([&] { append_share(log, 400, 1000); });
    CHECK(growing.state() == State::unclosed);
    check_shares(growing, 400);
    check_shares(mpi::open(MPI_COMM_WORLD, dir / "log"), 1000);
}

TEST_CASE("ranks share the reading of a killed run, and one table of its scattered IDs") {
    const SharedDir dir;
    constexpr std::uint64_t histories = 400'000;
    const auto id_of = [](std::uint64_t index) { return index * index * 0x2001; };
    if (rank() == last_rank()) {
        Writer<Step> killed(dir / "log", {.sync_on_close = false});
        for (std::uint64_t index = 0; index < histories; ++index) {
            killed.append({.history = id_of(index)});
        }
    }
    barrier();
    const auto own_lines = [](const char* file, std::string_view text) {
        std::ifstream in(std::string("/proc/self/") + file);
        std::string found;
        for (std::string line; std::getline(in, line);) {
            found += line.find(text) != std::string::npos ? line : "";
        }
        return found;
    };
    const auto bytes_read = [&] { return std::stoull(own_lines("io", "rchar").substr(6)); };
    const std::uint64_t allowed = 3 * histories * sizeof(Step) / 2 / ranks() + (4 << 20);
    std::uint64_t before = bytes_read();
    CHECK(mpi::open(MPI_COMM_WORLD, dir / "log").count().histories == histories);
    CHECK(bytes_read() - before <= allowed);

    before = bytes_read();
    Log log(MPI_COMM_WORLD, dir / "log", {.mode = Mode::resume});
    CHECK(bytes_read() - before <= allowed);
    std::uint64_t wrong = 0;
    for (std::uint64_t index = rank(); index < 2 * histories; index += 97) {
        wrong += log.done(id_of(index)) != (index < histories) ? 1 : 0;
    }
    CHECK(wrong == 0);
    // All ranks map one file, which has lost its name, and only one of them may write to it.
    const std::string mapping = own_lines("maps", "/dev/shm/hlog-");
    CHECK(mapping.ends_with("(deleted)") == (ranks() > 1));
    CHECK(sum_over_ranks(mapping.find(" rw-s ") != std::string::npos) == (ranks() > 1 ? 1 : 0));
    log.close();
}

TEST_CASE("hints reach every MPI_File_open, and one that creates the file") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        // The default allocator gets a directory whose name MPI cannot take.
        const std::filesystem::path path =
            dir / (allocator == AllocatorKind::fetch_add ? "12:30/log" : "plain/log");
        if (rank() == 0) {
            std::filesystem::create_directory(path.parent_path());
        }
        Options options = small(allocator);
        options.hints = {{"striping_factor", "4"}, {"no_such_hint", "skipped"}};
        write_log(path, 100, options);
        check_log(path, 100);
        CHECK(sum_over_ranks(shim::seen.creations) == 1);
        CHECK(!shim::seen.hints.empty());
        for (auto& hints : shim::seen.hints) {
            CHECK(hints["striping_factor"] == "4");
            CHECK(hints["no_such_hint"] == "skipped");
        }
    });
}

}  // namespace
}  // namespace hlog::test
