#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "read/open/log_file.hpp"

namespace hlog::read {

/// The result of scanning the frame headers in a range of the file. Takes memory for each block.
class Survey {
public:
    struct FoundBlock {
        format::Entry entry;
        std::uint64_t end = 0;  ///< The offset at which its first frame ends.
        bool verified = false;  ///< Its payload has been read, and is intact.
        bool kept = false;      ///< It counts as part of the log.
    };

    struct WriterFrames {
        std::map<std::uint64_t, FoundBlock> blocks;  ///< The key is the sequence number.
        std::uint64_t last = 0;                      ///< The highest sequence number seen.
        std::uint64_t mark = 0;  ///< The blocks up to this sequence number were synced.
        /// `mark` as it was before the latest scan. A live writer may sync a block at an offset
        /// that the scan has passed, so only the blocks up to this one had to be found.
        std::uint64_t previous_mark = 0;
        /// Maps a sequence number to the batch that the writer had reached, provided that its
        /// blocks up to that number exist.
        std::map<std::uint64_t, std::uint64_t> open_batch;
    };

    /// The offsets of the frames that start and end a run.
    struct RunEnds {
        std::vector<std::uint64_t> starts;
        std::vector<std::uint64_t> footers;
    };

    using Writers = std::map<std::uint64_t, WriterFrames>;  ///< The key is the writer's number.

    struct RunFrames : RunEnds {
        Writers writers;
    };

    /// Scans from `from` up to `to`. `log` must outlive this. `extent_bytes` is for `Frames::scan`.
    Survey(const LogFile& log, std::uint64_t from, std::uint64_t to = UINT64_MAX,
           std::uint64_t extent_bytes = 0);

    /// Scans the holes and the end of the file again.
    void update(std::uint64_t extent_bytes = 0);

    std::map<std::uint64_t, RunFrames> runs;  ///< The key is the run's number.
    std::uint64_t frames_begin = UINT64_MAX;  ///< The offset of the first frame.
    /// By the sizes in the headers, so perhaps past the end of the range or of the file.
    std::uint64_t frames_end = 0;

private:
    struct Gap {
        std::uint64_t from;
        std::uint64_t to;
    };

    void take(std::uint64_t offset, const format::FrameHeader& header);
    void take_block(WriterFrames& writer, std::uint64_t offset,
                    const format::FrameHeader& header) const;

    const LogFile* log_;
    std::vector<Gap> gaps_;
};

}  // namespace hlog::read
