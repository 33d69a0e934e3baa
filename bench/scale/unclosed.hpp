#pragma once

#include <cstdint>
#include <filesystem>

namespace hlog::bench {

/// Medians of interleaved rounds, in seconds.
struct OpenTimes {
    double open = 0;  ///< To open the log and count its histories.
    double read = 0;  ///< To read the file once, with no checks.
};

struct UnclosedFigures {
    OpenTimes cached;
    OpenTimes uncached;
};

/// Leaves a log of `bytes` unclosed at `path`, times it and removes it.
UnclosedFigures measure_unclosed(const std::filesystem::path& path, std::uint64_t bytes);

}  // namespace hlog::bench
