#include <algorithm>
#include <climits>

#include "mpi/world.hpp"

namespace hlog::test {
namespace {

TEST_CASE("counts of histories past 2^32 and 2^53 stay exact") {
    const SharedDir dir;
    const std::uint64_t each = (std::uint64_t{1} << 53) + (std::uint64_t{1} << 32) + 1;
    Log log(MPI_COMM_WORLD, dir / "log", small());
    log.close_after([&] { log.append_unnamed(each); });
    CHECK(Reader(dir / "log").count().histories == each * ranks());
    Log resumed(MPI_COMM_WORLD, dir / "log", small(AllocatorKind::fetch_add, Mode::resume));
    CHECK(resumed.resumed_histories() == each * ranks());
    resumed.close();
}

TEST_CASE("one append_each of over 2 GiB from each rank reaches offsets past 4 GiB" *
          doctest::test_suite("large")) {
    const SharedDir dir;
    const std::uint64_t each = (std::uint64_t{INT_MAX} + (64 << 20)) / sizeof(Step);
    {
        std::vector<Step> steps(each);
        for (std::uint64_t id = rank() * each; Step & step : steps) {
            step = {.history = id, .index = ~id};
            ++id;
        }
        Log log(MPI_COMM_WORLD, dir / "log", {.sync_on_close = false});
        log.close_after([&] { log.append_each(steps); });
    }
    const Reader reader(dir / "log");
    CHECK(reader.count().histories == each * ranks());
    std::uint64_t highest = 0;
    reader.blocks([&](const BlockInfo& block) { highest = std::max(highest, block.offset); });
    CHECK(highest > UINT32_MAX);

    std::uint64_t id = rank() * each;
    std::uint64_t wrong = 0;
    for (const Step& step : reader.records<Step>({.history = Range{id, id + each - 1}})) {
        wrong += step == Step{.history = id, .index = ~id} ? 0 : 1;
        ++id;
    }
    CHECK(wrong == 0);
    CHECK(id == (rank() + 1) * each);
}

}  // namespace
}  // namespace hlog::test
