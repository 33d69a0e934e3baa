/// What Lustre, BeeGFS and NFS do differently from a local disk, played by the shim.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include <hlog/writer.hpp>

#include "mpi/world.hpp"

namespace hlog::test {
namespace {

constexpr std::int64_t large_page = 64 << 10;
constexpr shim::Mount lustre_localflock{shim::lustre.magic, "lustre server:/scratch rw,localflock"};

/// Collective. Leaves an unclosed log, as a job that was killed does.
void abandon_log(const std::filesystem::path& path, std::uint64_t end) {
    {
        Log log(MPI_COMM_WORLD, path, small());
        append_share(log, 0, end);
    }
    barrier();
}

/// Collective.
void resume_up_to(const std::filesystem::path& path, std::uint64_t end) {
    Log log(MPI_COMM_WORLD, path, small(AllocatorKind::fetch_add, Mode::resume));
    for (const std::uint64_t id : ids_below(end, rank(), ranks())) {
        if (!log.done(id)) {
            log.append(id, history(id));
        }
    }
    log.close();
}

/// Collective.
std::string content_of(const std::filesystem::path& path) {
    barrier();
    std::ostringstream bytes;
    bytes << std::ifstream(path).rdbuf();
    barrier();
    return bytes.str();
}

/// Collective.
void check_left_alone(const std::filesystem::path& path) {
    for (const Mode mode : {Mode::resume, Mode::create_or_resume, Mode::replace}) {
        check_error_on_all(ErrorCode::busy, "HLOG_ASSUME_DEAD=1",
                           [&] { write_log(path, 0, small(AllocatorKind::fetch_add, mode)); });
    }
    if (rank() == 0) {
        check_error(ErrorCode::busy, "HLOG_ASSUME_DEAD=1", [&] { recover(path); });
        CHECK(Reader(path).writer() == Liveness::unknown);
    }
    barrier();
}

TEST_CASE("a live job whose lock stays on its own hosts is not taken for dead") {
    for (const shim::Mount mount :
         {shim::beegfs, lustre_localflock,
          shim::Mount{shim::nfs.magic, "nfs server:/ rw,vers=3,nolock,local_lock=all"}}) {
        INFO(std::string(mount.line));
        const SharedDir dir;
        shim::faults = {.mount = mount};
        Log live(MPI_COMM_WORLD, dir / "log", small());
        append_share(live, 0, 100);
        shim::faults.lock_domain = 1;
        check_left_alone(dir / "log");
        shim::faults.mount = {};  // As on the file server, whose own locks are sound.
        check_left_alone(dir / "log");
        shim::faults = {.mount = mount};
        live.close();
        check_log(dir / "log", 100);
        resume_up_to(dir / "log", 150);
        check_log(dir / "log", 150);
    }
}

TEST_CASE("a host whose own locks are local does not trust them, whatever the job's are") {
    const SharedDir dir;
    shim::faults = {.mount = shim::lustre};
    abandon_log(dir / "log", 50);
    shim::faults = {.mount = lustre_localflock};
    check_left_alone(dir / "log");
}

TEST_CASE("ranks find out that locks are local even if the mount denies it") {
    if (ranks() > 1) {
        const SharedDir dir;
        shim::faults = {.lock_domain = rank() % 2, .mount = shim::lustre};
        abandon_log(dir / "log", 50);
        check_left_alone(dir / "log");
    }
}

TEST_CASE("with local locks, a log is taken over after ten quiet minutes, or on request") {
    const SharedDir dir;
    shim::faults = {.mount = shim::beegfs};
    const auto set_age = [&](int minutes) {
        std::filesystem::last_write_time(
            dir / "old",
            std::filesystem::file_time_type::clock::now() - std::chrono::minutes(minutes));
        barrier();
    };
    abandon_log(dir / "old", 50);
    set_age(9);
    check_left_alone(dir / "old");
    set_age(11);
    resume_up_to(dir / "old", 100);
    check_log(dir / "old", 100);

    abandon_log(dir / "new", 50);
    ::setenv("HLOG_ASSUME_DEAD", "1", 1);
    {
        const Log resumed(MPI_COMM_WORLD, dir / "new",
                          small(AllocatorKind::fetch_add, Mode::resume));
        check_error_on_all(ErrorCode::busy, "another job is",
                           [&] { resume_up_to(dir / "new", 0); });
    }
    barrier();
    resume_up_to(dir / "new", 100);
    ::unsetenv("HLOG_ASSUME_DEAD");
    check_log(dir / "new", 100);
}

TEST_CASE("where the mount says that locks reach all hosts, a dead job is resumed at once") {
    const TempDir clients;
    const auto add_client = [&](const char* name, int global) {
        std::filesystem::create_directory(clients / name);
        std::ofstream(clients / name / "config")
            << "tuneRemoteFSync = 1\ntuneUseGlobalFileLocks = " << global << "\nquotaEnabled = 0\n";
    };
    add_client("first", 1);
    const SharedDir dir;
    for (const shim::Mount mount : {shim::nfs, shim::lustre, shim::beegfs}) {
        shim::faults = {.mount = mount, .beegfs_clients = clients.path()};
        const std::filesystem::path path = dir / std::to_string(mount.magic);
        abandon_log(path, 50);
        resume_up_to(path, 100);
        check_log(path, 100);
    }
    add_client("second", 0);
    abandon_log(dir / "log", 50);
    check_left_alone(dir / "log");
}

TEST_CASE("on a remote mount nothing is preallocated, and no hole is sought") {
    const SharedDir dir;
    shim::faults = {.mount = shim::lustre};
    abandon_log(dir / "log", 500);
    resume_up_to(dir / "log", 600);
    CHECK(shim::seen.allocations + shim::seen.hole_seeks + shim::seen.sent_before == 0);
    shim::faults = {.mount = {0xef53, "ext4 /dev/sda rw"}};
    write_log(dir / "local", 500);
    CHECK(shim::seen.allocations > 0);
}

TEST_CASE("where a lost host's writes could arrive late, a writer keeps two extents unsent") {
    const SharedDir dir;
    shim::faults = {.mount = shim::beegfs};
    Options options = small();
    options.extent_bytes = large_page;
    Log log(MPI_COMM_WORLD, dir / "log", options);
    append_share(log, 0, 1000 * static_cast<std::uint64_t>(ranks()));
    std::set<std::int64_t> unsent;
    for (const shim::Transfer& write : shim::seen.writes) {
        if (write.offset >= shim::seen.sent_before) {
            unsent.insert(write.offset / large_page);
        }
    }
    CHECK(unsent.size() == 2);

    // The wait uses up the kernel's one report of a failed write.
    shim::faults.sync_errno = EDQUOT;
    check_error(ErrorCode::no_space, "quota", [&] { append_share(log, 10'000, 20'000); });
    shim::faults.sync_errno = 0;
    check_error_on_all(ErrorCode::no_space, "quota", [&] { log.close(); });
}

TEST_CASE("a lost host's writes that arrive after a resume do no harm") {
    const SharedDir dir;
    const std::filesystem::path path = dir / "log";
    shim::faults = {.mount = shim::nfs};
    std::optional<Log> log(std::in_place, MPI_COMM_WORLD, path, small());
    append_share(*log, 0, 20);
    log->sync();
    std::string arrived = content_of(path);
    const std::uint64_t end = 120 * static_cast<std::uint64_t>(ranks());
    append_share(*log, 20, end);
    log.reset();
    const std::string cached = content_of(path);
    REQUIRE((cached.size() - 1) / large_page > (arrived.size() - 1) / large_page);
    if (rank() == 0) {
        std::ofstream(path) << arrived;
    }
    barrier();
    resume_up_to(path, end);
    if (rank() == 0) {
        arrived.resize(cached.size());
        std::fstream file(path);
        for (std::size_t at = 0; at < cached.size(); at += 4096) {
            if (cached.compare(at, 4096, arrived, at, 4096) != 0) {
                file.seekp(static_cast<std::streamoff>(at)) << cached.substr(at, 4096);
            }
        }
    }
    check_log(path, end);
}

TEST_CASE("on a remote mount no two ranks write to one page of 64 KiB") {
    for_each_allocator([](AllocatorKind allocator, const SharedDir& dir) {
        shim::faults = {.mount = shim::beegfs};
        write_log(dir / "log", 300, small(allocator));
        std::vector<int> writers(std::filesystem::file_size(dir / "log") / large_page + 1);
        for (const shim::Transfer& write : shim::seen.writes) {
            if (write.offset < 0) {
                CHECK((ranks() == 1 || write.bytes % large_page == 0));
                continue;
            }
            std::fill(writers.begin() + write.offset / large_page,
                      writers.begin() + (write.offset + write.bytes - 1) / large_page + 1, 1);
        }
        PMPI_Allreduce(MPI_IN_PLACE, writers.data(), static_cast<int>(writers.size()), MPI_INT,
                       MPI_SUM, MPI_COMM_WORLD);
        CHECK(*std::max_element(writers.begin(), writers.end()) == 1);
        check_log(dir / "log", 300);
    });
}

/// `words` as they lie in memory.
std::string layout_of(std::initializer_list<std::uint32_t> words) {
    return {reinterpret_cast<const char*>(std::data(words)), words.size() * sizeof(std::uint32_t)};
}

TEST_CASE("an extent is whole stripes, as the layout or else the hint gives them") {
    constexpr std::uint32_t mib = 1 << 20;
    const auto plain = [](std::uint32_t stripe) {
        return layout_of({0x0bd10bd0, 1, 0, 0, 0, 0, stripe, 4});
    };
    const auto component = [](std::uint32_t flags, std::uint32_t offset) {
        return layout_of({1, flags, 0, 0, 0, 0, offset, 32, 0, 0, 0, 0});
    };
    const std::string progressive =
        layout_of({0x0bd60bd0, 272, 0, 3 << 16, 0, 0, 0, 0}) + component(0x10, 176) +
        component(0, 208) + component(0x40, 240) + plain(mib) + plain(16 * mib) + plain(64 * mib);
    const SharedDir dir;
    const auto extent_for = [&](const std::string& layout) {
        shim::faults = {
            .mount = shim::lustre, .lustre_layout = layout, .creates_before_opening = true};
        write_log(dir / "log", 10,
                  {.mode = Mode::replace,
                   .sync_on_close = false,
                   .hints = {{"striping_factor", "16"}, {"striping_unit", "6291456"}}});
        check_log(dir / "log", 10);
        // The extent size lies 24 bytes into the payload of the first frame.
        const std::string bytes = content_of(dir / "log");
        std::uint64_t extent = 0;
        bytes.copy(reinterpret_cast<char*>(&extent), 8, bytes.find("\x89HLFRAME") + 104 + 24);
        return extent;
    };
    CHECK(extent_for("") == 6 * mib);
    CHECK(extent_for(plain(5 * mib)) == 5 * mib);
    CHECK(extent_for(progressive) == 16 * mib);
    CHECK(extent_for(progressive.substr(0, 100)) == 6 * mib);
}

#ifdef OPEN_MPI
TEST_CASE("Open MPI gets striping hints by its own names too") {
    const SharedDir dir;
    write_log(dir / "log", 0, {.hints = {{"striping_factor", "16"}, {"striping_unit", "65536"}}});
    CHECK(shim::seen.hints.at(0).at("stripe_width") == "16");
    CHECK(shim::seen.hints.at(0).at("stripe_size") == "65536");
}

TEST_CASE("under Open MPI, ranks make no test lock beside a log on a remote mount") {
    const SharedDir dir;
    shim::faults = {.mount = shim::lustre};
    write_log(dir / "lustre", 100);
    CHECK(shim::seen.names.empty());
    shim::faults = {.mount = shim::beegfs};
    write_log(dir / "beegfs", 100);
    REQUIRE(shim::seen.names.size() == 1);
    const std::filesystem::path name = shim::seen.names[0];
    CHECK(name.parent_path() / "" != dir / "");
    CHECK(!std::filesystem::exists(name.parent_path()));
    CHECK(!shim::seen.writes.empty());
    check_log(dir / "lustre", 100);
    check_log(dir / "beegfs", 100);
}
#endif

}  // namespace
}  // namespace hlog::test
