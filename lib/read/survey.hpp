#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "read/log_file.hpp"

namespace hlog::read {

/// What the frame headers in a range of the file say. Takes memory for each block.
class Survey {
public:
    struct FoundBlock {
        format::Entry entry;
        std::uint64_t end = 0;  ///< Of its first frame.
        bool verified = false;
    };

    struct Writer {
        std::map<std::uint64_t, FoundBlock> blocks;  ///< By sequence.
        std::uint64_t last = 0;
        std::uint64_t mark = 0;
        /// The mark before the latest pass. A live writer may sync a block in a place that the
        /// pass has left behind, so only blocks up to this one had to be found.
        std::uint64_t settled_mark = 0;
        std::map<std::uint64_t, std::uint64_t> open_batch;  ///< By the sequence that ends the last.
    };

    struct Run {
        std::vector<std::uint64_t> starts;
        std::vector<std::uint64_t> footers;
        std::map<std::uint64_t, Writer> writers;
    };

    /// Scans from `from` up to `to`. `log` must outlive this.
    Survey(const LogFile& log, std::uint64_t from, std::uint64_t to = UINT64_MAX);

    /// Scans the holes and the end of the file again.
    void update();

    std::map<std::uint64_t, Run> runs;
    std::uint64_t frames_end = 0;  ///< As the frames declare it.

private:
    struct Gap {
        std::uint64_t from;
        std::uint64_t to;
    };

    void take(std::uint64_t offset, const format::FrameHeader& header);
    void take_block(Writer& writer, std::uint64_t offset, const format::FrameHeader& header) const;

    const LogFile* log_;
    std::vector<Gap> gaps_;
};

}  // namespace hlog::read
