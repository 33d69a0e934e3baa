#pragma once

/// Holds what ranks find when they share a survey against what a single reader finds.

#include <cstdint>
#include <string>

#include "support/sim/image.hpp"

namespace hlog::test {

/// Opens a copy of `log` on `ranks` ranks to read it. Returns how that differs from a single
/// reader's opening, or nothing.
std::string shared_reading_differs(const sim::Image& log, std::uint64_t ranks, std::uint64_t seed);

/// Likewise for resuming it, against a single reader that checks every block. The records are
/// `Hit`.
std::string shared_resume_differs(const sim::Image& log, std::uint64_t ranks, std::uint64_t seed);

}  // namespace hlog::test
