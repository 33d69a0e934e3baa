#pragma once

#include <cstdint>

#include "format/run.hpp"

namespace hlog::write {

/// A killed run leaves the rest of its extents unused for good. So a run that follows one which was
/// killed early starts with small extents, and many such runs stay a small file.
struct Ramp {
    std::uint64_t run_start = 0;  ///< The offset of the run-start frame, or 0 for no ramp.
    std::uint64_t writers = 1;
};

inline Ramp ramp_of(const format::Footer& run) {
    return {run.start.ramped ? run.run_start : 0, run.start.ranks * run.start.threads};
}

/// Where the extents of a run lie, by the numbers that its allocator hands out.
class ExtentMap {
public:
    struct Extent {
        std::uint64_t begin = 0;
        std::uint64_t end = 0;
    };

    /// No extent begins before `start`, so the first ones may be short or empty.
    ExtentMap(std::uint64_t start, std::uint64_t extent_bytes, const Ramp& ramp);

    [[nodiscard]] Extent at(std::uint64_t number) const;

    /// The number of the extent that holds `offset`, which is not before the start.
    [[nodiscard]] std::uint64_t number_at(std::uint64_t offset) const;

    /// How many extents are smaller than the full size.
    [[nodiscard]] std::uint64_t small_extents() const { return small_extents_; }

private:
    std::uint64_t start_;
    std::uint64_t extent_bytes_;
    std::uint64_t origin_ = 0;       ///< Where extent 0 of the ramp would begin.
    std::uint64_t first_bytes_ = 0;  ///< Its size.
    std::uint64_t step_ = 0;         ///< How many extents have each size.
    std::uint64_t small_extents_ = 0;
    std::uint64_t first_full_ = 0;  ///< Where the first full extent would begin.
};

}  // namespace hlog::write
