#pragma once

#include <optional>
#include <vector>

#include "format/summary.hpp"
#include "write/frame_writer.hpp"

namespace hlog::write {

/// Builds a tree over entries that come in order. It writes each index frame as it fills, and so
/// holds at most one for each level.
class IndexBuilder {
public:
    void add(format::Entry entry, FrameWriter& out) { add(std::move(entry), 0, out); }

    /// Writes what is left, and returns the root. A lone entry is its own root.
    std::optional<format::Entry> finish(FrameWriter& out);

private:
    void add(format::Entry entry, std::size_t level, FrameWriter& out);

    std::vector<std::vector<format::Entry>> levels_;
};

}  // namespace hlog::write
