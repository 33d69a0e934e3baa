#include "write/extent_map.hpp"

#include <algorithm>

#include "format/bytes.hpp"

namespace hlog::write {
namespace {

constexpr std::uint64_t extent_growth = 4;

}  // namespace

ExtentMap::ExtentMap(std::uint64_t start, std::uint64_t extent_bytes, const Ramp& ramp)
    : start_(start), extent_bytes_(extent_bytes), first_full_(start / extent_bytes * extent_bytes) {
    if (ramp.run_start == 0) {
        return;
    }
    // Several writers may be on several hosts, which must not share a page of 64 KiB.
    first_bytes_ = ramp.writers == 1 ? 16 << 10 : 64 << 10;
    origin_ = ramp.writers == 1 ? ramp.run_start : ramp.run_start / first_bytes_ * first_bytes_;
    step_ = 8 * ramp.writers;
    std::uint64_t end = origin_;
    for (std::uint64_t bytes = first_bytes_; bytes < extent_bytes; bytes *= extent_growth) {
        end += step_ * bytes;
        small_extents_ += step_;
    }
    first_full_ = format::round_up(end, extent_bytes);
}

ExtentMap::Extent ExtentMap::at(std::uint64_t number) const {
    std::uint64_t begin = first_full_;
    std::uint64_t bytes = extent_bytes_;
    if (number < small_extents_) {
        begin = origin_;
        for (bytes = first_bytes_; number >= step_; number -= step_, bytes *= extent_growth) {
            begin += step_ * bytes;
        }
    } else {
        number -= small_extents_;
    }
    begin += number * bytes;
    return {std::max(start_, begin), std::max(start_, begin + bytes)};
}

std::uint64_t ExtentMap::number_at(std::uint64_t offset) const {
    if (offset >= first_full_) {
        return small_extents_ + (offset - first_full_) / extent_bytes_;
    }
    std::uint64_t number = 0;
    offset -= origin_;
    for (std::uint64_t bytes = first_bytes_; number < small_extents_; bytes *= extent_growth) {
        if (offset < step_ * bytes) {
            return number + offset / bytes;
        }
        offset -= step_ * bytes;
        number += step_;
    }
    return number;  // In the gap before the first full extent.
}

}  // namespace hlog::write
