#include <doctest/doctest.h>

#include "scale/lookups.hpp"
#include "scale/measure.hpp"
#include "support/temp_dir.hpp"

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

TEST_CASE("a lookup among IDs dealt out in chunks reads one block, whichever rank wrote it") {
    CHECK(measure({.writers = 200, .blocks_each = 10, .ids = Ids::dynamic}).lookup_blocks == 1);
    CHECK(measure({.writers = 200, .blocks_each = 1, .ids = Ids::dynamic}).lookup_blocks == 1);
}

TEST_CASE("ID lists are left out where a page for them would be over 2% of the data") {
    // The entries of 20 blocks just fill a page.
    const ScaleCase chunks{.writers = 10, .blocks_each = 20, .ids = Ids::dynamic};
    CHECK(measure(chunks).index_bytes == measure({.writers = 10, .blocks_each = 20}).index_bytes);
}

TEST_CASE("lookups among chunks in random order average under two blocks, for under 2% of index") {
    const test::TempDir directory;
    const LookupCase lookups;
    const LookupFigures figures = measure_lookups(directory / "log", lookups);
    CHECK(figures.average_bytes < 2 * lookups.block_bytes);
    CHECK(figures.list_bytes <= figures.data_bytes / 50);
}

TEST_CASE("the lists of short chunks stay under 2% of the data too") {
    const test::TempDir directory;
    const LookupCase lookups{.records = 200'000, .appenders = 8, .chunk = 5, .record_bytes = 64};
    const LookupFigures figures = measure_lookups(directory / "log", lookups);
    CHECK(figures.list_bytes > 0);
    CHECK(figures.list_bytes <= figures.data_bytes / 50);
    CHECK(figures.average_bytes < 2 * lookups.block_bytes);
}

TEST_CASE("a killed run's index lists the IDs of the blocks that were read to restart") {
    const test::TempDir directory;
    for (const Ending ending : {Ending::recovered, Ending::resumed}) {
        const LookupCase lookups{.records = 200'000, .appenders = 16, .ending = ending};
        CHECK(measure_lookups(directory / "log", lookups).first_bytes < 4 * lookups.block_bytes);
    }
}

TEST_CASE("lookups in a log without an index read no block in vain twice") {
    const test::TempDir directory;
    const LookupCase lookups{.records = 200'000, .appenders = 16, .ending = Ending::unclosed};
    const LookupFigures figures = measure_lookups(directory / "log", lookups);
    CHECK(figures.average_bytes < 2 * lookups.block_bytes);
}

}  // namespace
}  // namespace hlog::bench
