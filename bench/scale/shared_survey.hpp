#pragma once

#include <cstdint>

namespace hlog::bench {

/// Who wrote the killed run.
enum class Writers : std::uint8_t {
    all_ranks,
    one,        ///< One writer wrote all blocks.
    fast_host,  ///< Each rank of the first host wrote 100 times as many as any other.
};

struct SurveyCase {
    std::uint64_t ranks = 100;
    std::uint64_t blocks_each = 100;  ///< On average.
    Writers writers = Writers::all_ranks;
};

/// Each is the most of any rank.
struct SurveyCost {
    double shares = 0;  ///< The bytes read, over an even share of the bytes in blocks.
    std::uint64_t bytes_read = 0;
    std::uint64_t heap_bytes = 0;
    std::uint64_t collectives = 0;
};

struct SurveyFigures {
    std::uint64_t blocks = 0;
    SurveyCost read{};                ///< As `mpi::open`, until rank 0 has the catalog.
    SurveyCost resume{};              ///< The whole opening.
    std::uint64_t catalog_bytes = 0;  ///< What `mpi::open` then sends to every rank.
};

/// Leaves a run unclosed and unsynced on simulated ranks, with IDs that a resume has to read from
/// the blocks. The same ranks then open it to read, and resume it. Raises if a result is wrong.
SurveyFigures measure_survey(const SurveyCase& survey);

}  // namespace hlog::bench
