#include <algorithm>

#include <hlog/mpi/reader.hpp>

#include "mpi/world.hpp"

namespace hlog::test {
namespace {

/// A writer that is still open at `MPI_Finalize`, as one declared in `main` would be.
struct Survivor {
    std::unique_ptr<TempDir> dir;
    std::filesystem::path path;
    std::unique_ptr<Log> log;
};

std::vector<Survivor> survivors;
Ids own_ids;

TEST_CASE("writers may be left open") {
    own_ids = ids_below(300, rank(), ranks());
    for (const AllocatorKind allocator : allocators) {
        const SharedDir dir;
        Survivor& survivor = survivors.emplace_back();
        survivor.log = std::make_unique<Log>(MPI_COMM_WORLD, dir / "log", small(allocator));
        append_share(*survivor.log, 0, 300);
        // Each rank keeps a link of its own, since ranks cannot take turns after MPI_Finalize.
        survivor.dir = std::make_unique<TempDir>();
        survivor.path = *survivor.dir / "log";
        std::filesystem::create_hard_link(dir / "log", survivor.path);
    }
}

TEST_CASE("after MPI_Finalize, a writer has saved its histories and says why it cannot close") {
    REQUIRE(survivors.size() == allocators.size());
    for (Survivor& survivor : survivors) {
        const bool closes = &survivor == &survivors.front();
        if (closes) {
            check_error(ErrorCode::invalid_argument, "finalized", [&] { survivor.log->close(); });
        }
        survivor.log.reset();
        const Ids found = checked_ids(Reader(survivor.path));
        CHECK(std::includes(found.begin(), found.end(), own_ids.begin(), own_ids.end()));
    }
    survivors.clear();
}

TEST_CASE("after MPI_Finalize, opening is refused") {
    const TempDir dir;
    check_error(ErrorCode::invalid_argument, "finalized",
                [&] { Log(MPI_COMM_WORLD, dir / "log"); });
    check_error(ErrorCode::invalid_argument, "finalized",
                [&] { mpi::open(MPI_COMM_WORLD, dir / "log"); });
}

}  // namespace
}  // namespace hlog::test
