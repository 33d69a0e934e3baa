#include <cmath>

#include <hlog/mpi/reader.hpp>
#include <hlog/mpi/tally.hpp>

#include "mpi/world.hpp"

namespace hlog::test {
namespace {

TEST_CASE("every rank gets the tally that one reader gets") {
    const SharedDir dir;
    Log log(MPI_COMM_WORLD, dir / "log", small());
    log.close_after([&] {
        for (std::uint64_t batch = 0; batch < 3; ++batch) {
            log.set_batch(batch);
            append_share(log, 200 * batch, 200 * batch + 150 + batch);
        }
    });
    const Reader reader = mpi::open(MPI_COMM_WORLD, dir / "log");
    const std::vector<std::vector<Axis>> questions{
        {{"-1.0 * history", {.bins = 4}}, {"rank()", Binning::integers(0, last_rank())}},
        {{"count(records)", {.edges = {0, 1, 3, 9}}}}};
    for (const auto& axes : questions) {
        for (const ErrorsOver errors : {ErrorsOver::histories, ErrorsOver::batches}) {
            const TallyOptions options{"1 + sum(index)", {.share = {1, 2}}, errors};
            const BinnedTally alone = tally(reader, axes, options);
            const BinnedTally shared = mpi::tally(MPI_COMM_WORLD, reader, axes, options);
            CHECK(shared.axes()[0].binning.edges == alone.axes()[0].binning.edges);
            CHECK(shared.sample().histories == alone.sample().histories);
            for (std::size_t bin = 0; bin < alone.size(); ++bin) {
                const double error = alone.bin(bin).standard_error.value_or(NAN);
                CHECK(shared.bin(bin).sum == alone.bin(bin).sum);
                CHECK(std::abs(shared.bin(bin).standard_error.value_or(NAN) - error) <=
                      1e-12 * error);
            }
        }
    }
    const BinnedTally by_rank = mpi::tally(MPI_COMM_WORLD, reader, {{"rank()"}});
    CHECK(by_rank.bin(rank()).records ==
          reader.count({.rank = Range{static_cast<std::uint64_t>(rank())}}).records);
}

TEST_CASE("a tally that fails on one rank fails on all") {
    const SharedDir dir;
    write_log(dir / "log", 300);
    write_log(dir / "longer", 3000);
    const Reader reader(dir / "log");
    const bool odd_one = rank() == last_rank();
    check_error_on_all(ErrorCode::invalid_argument, "in the weight", [&] {
        mpi::tally(MPI_COMM_WORLD, reader, {}, {.weight = odd_one ? "indx" : "index"});
    });
    if (ranks() > 1) {
        check_error_on_all(ErrorCode::invalid_argument, "their weights differ", [&] {
            mpi::tally(MPI_COMM_WORLD, reader, {}, {.weight = odd_one ? "1" : "index"});
        });
        check_error_on_all(ErrorCode::invalid_argument, "open it with mpi::open", [&] {
            mpi::tally(MPI_COMM_WORLD, odd_one ? Reader(dir / "longer") : reader, {});
        });
    }
}

}  // namespace
}  // namespace hlog::test
