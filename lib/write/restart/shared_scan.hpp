#pragma once

#include <cstdint>
#include <map>

#include "read/open/survey.hpp"
#include "write/group.hpp"

namespace hlog::write {

/// One rank's part of a scan.
struct ScanShare {
    std::map<std::uint64_t, read::Survey::RunFrames> runs;  ///< The key is the run's number.
    std::uint64_t frames_end = 0;                           ///< Of all ranks' frames.
};

/// Collective. Scans from `from` to the end of the file. Each frame that one `Survey` would find
/// is found by exactly one rank, and no other frame is. `extent_bytes` is as for
/// `Frames::scan`.
ScanShare scan_shared(Group& group, const read::LogFile& log, std::uint64_t from,
                      std::uint64_t extent_bytes);

/// Collective. The greatest size of `file` that any rank sees.
std::uint64_t agreed_size(Group& group, const io::File& file);

}  // namespace hlog::write
