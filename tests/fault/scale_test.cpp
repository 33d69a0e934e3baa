#include <doctest/doctest.h>

#include "scale/measure.hpp"

namespace hlog::bench {
namespace {

TEST_CASE("twenty times the writers cost a rank little more at close, and a lookup likewise") {
    for (const Ids ids : {Ids::contiguous, Ids::round_robin}) {
        const ScaleFigures few = measure({.writers = 100, .blocks_each = 10, .ids = ids});
        const ScaleFigures many = measure({.writers = 2000, .blocks_each = 10, .ids = ids});
        CHECK(many.close.collectives == few.close.collectives);
        CHECK(many.close.steps <= 2 * few.close.steps);
        CHECK(many.close.bytes <= 2 * few.close.bytes);
        CHECK(many.heap_bytes <= 2 * few.heap_bytes);
        CHECK(many.index_bytes <= 21 * few.index_bytes);
        CHECK(many.lookup_index_bytes <= 2 * few.lookup_index_bytes);
        CHECK(many.lookup_blocks == 1);
    }
}

TEST_CASE("a lookup among IDs dealt out in chunks reads only blocks whose range covers the ID") {
    const ScaleFigures figures = measure({.writers = 200, .blocks_each = 20, .ids = Ids::dynamic});
    CHECK(figures.lookup_blocks >= 1);
    CHECK(figures.lookup_blocks <= 200);
}

}  // namespace
}  // namespace hlog::bench
