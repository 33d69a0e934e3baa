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
    /// The entries of a frame that is not full yet.
    struct Level {
        std::vector<format::Entry> entries;
        std::size_t bytes = 0;

        /// Writes the frame, starts the next, and returns the entry that leads to the first.
        format::Entry write(FrameWriter& out);
    };

    void add(format::Entry entry, std::size_t level, FrameWriter& out);

    std::vector<Level> levels_;
};

}  // namespace hlog::write
