/// Systems that lack something, or do something in a way of their own.

#include "mpi/world.hpp"

namespace hlog::test {
namespace {

void check_only_refused(AllocatorKind refused, const shim::Faults& faults) {
    for_each_allocator([&](AllocatorKind allocator, const SharedDir& dir) {
        const int handles = shim::live_handles();
        write_log(dir / "log", 10);
        shim::faults = faults;
        const auto write = [&] { write_log(dir / "log", 1000, small(allocator, Mode::replace)); };
        if (allocator == refused) {
            check_error_on_all(ErrorCode::unsupported, std::string(to_string(refused)), write);
        } else {
            write();
        }
        check_log(dir / "log", allocator == refused ? 10 : 1000);
        CHECK(shim::live_handles() == handles);
        CHECK(dir.names() == "log");
    });
}

TEST_CASE("without windows, only rma is refused") {
    check_only_refused(AllocatorKind::rma, {.errors = {{"MPI_Win_allocate", MPI_ERR_WIN},
                                                       {"MPI_Win_allocate_shared", MPI_ERR_WIN}}});
}

TEST_CASE("without an exclusive rename, a log is made and then kept, whatever link does") {
    for (const shim::Links links :
         {shim::Links::none, shim::Links::symbolic, shim::Links::renaming}) {
        const SharedDir dir;
        shim::faults.links = links;
        write_log(dir / "log", 10);
        check_error_on_all(ErrorCode::exists, "exists", [&] { write_log(dir / "log", 20); });
        check_log(dir / "log", 10);
        CHECK(std::filesystem::is_regular_file(std::filesystem::symlink_status(dir / "log")));
        CHECK(dir.names() == (links == shim::Links::renaming ? ".nfs0123 log" : "log"));
    }
}

TEST_CASE("where ranks do not see each other's locks, only shared-pointer is refused") {
    if (ranks() > 1) {
        check_only_refused(AllocatorKind::shared_pointer, {.lock_domain = rank() % 2});
    }
}

TEST_CASE("without file locks, only shared-pointer is refused") {
    check_only_refused(AllocatorKind::shared_pointer, {.no_locks = true});
    check_only_refused(AllocatorKind::shared_pointer, {.no_locks = rank() == last_rank()});
}

TEST_CASE("on NFS without locks, where MPI-IO would end the job, no write goes through it") {
    check_only_refused(AllocatorKind::shared_pointer, {.no_locks = true, .mount = shim::nfs});
    const SharedDir dir;
    shim::seen = {};
    write_log(dir / "log", 500);
    CHECK(shim::seen.writes.empty());
}

TEST_CASE("an MPI that locks the whole file for each write does not wait for hlog's own lock" *
          doctest::test_suite("whole-file locks")) {
    check_only_refused(AllocatorKind::shared_pointer, {});
}

#ifdef OPEN_MPI
TEST_CASE("on NFS, Open MPI is known to lock the whole file") {
    check_only_refused(AllocatorKind::shared_pointer, {.mount = shim::nfs});
}
#endif

TEST_CASE("without a shared file pointer, only that allocator is refused") {
    check_only_refused(AllocatorKind::shared_pointer,
                       {.errors = {{"MPI_File_seek_shared", MPI_ERR_UNSUPPORTED_OPERATION}}});
}

TEST_CASE("one host's lack of a shared window leaves no handle behind on the others") {
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    int lowest = rank();
    MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, host);
    MPI_Comm_free(&host);
    if (lowest == 0) {
        shim::faults.errors = {{"MPI_Win_allocate_shared", MPI_ERR_WIN}};
    }
    const SharedDir dir;
    const int handles = shim::live_handles();
    write_log(dir / "log", 1000);
    check_log(dir / "log", 1000);
    CHECK(shim::live_handles() == handles);
}

}  // namespace
}  // namespace hlog::test
