#include <doctest/doctest.h>

#include "scale/shared_survey.hpp"

namespace hlog::bench {
namespace {

TEST_CASE("each rank reads and holds its share of a killed run, whoever wrote it") {
    for (const Writers writers : {Writers::all_ranks, Writers::one, Writers::fast_host}) {
        const SurveyFigures few =
            measure_survey({.ranks = 20, .blocks_each = 50, .writers = writers});
        const SurveyFigures many =
            measure_survey({.ranks = 200, .blocks_each = 50, .writers = writers});
        const std::uint64_t share = 50 * 4096;
        for (const SurveyCost& cost : {many.resume, many.read}) {
            CHECK(cost.bytes_read <= 3 * share / 2 + (512 << 10));
        }
        CHECK(many.resume.heap_bytes <= 2 * few.resume.heap_bytes);
        CHECK(many.resume.collectives <= few.resume.collectives + 10);
        CHECK(many.catalog_bytes <= 10 * many.blocks);  // An entry takes 176 bytes.
    }
}

}  // namespace
}  // namespace hlog::bench
