#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "write/frame_writer.hpp"
#include "write/group.hpp"

namespace hlog::write {

/// The end of a run, to which all ranks add frames together. All calls but `end` are collective.
class SharedTail {
public:
    using Root = std::optional<format::Entry>;
    using BuildIndex = std::function<Root(FrameWriter&)>;

    /// Starts at `offset`. No two ranks will write to one unit of `page_bytes`.
    SharedTail(Group& group, const Target& target, std::uint64_t offset, std::uint64_t page_bytes)
        : group_(group), target_(target), end_(offset), page_bytes_(page_bytes) {}

    /// Returns where this rank may write `bytes`, packed after all else.
    std::uint64_t place(std::uint64_t bytes);

    /// Each rank's `build` indexes its own blocks, which follow those of the rank before. It runs
    /// twice, first as a dry run. Joins the ranks' indexes, and returns the root on rank 0.
    Root write_index(const BuildIndex& build);

    [[nodiscard]] std::uint64_t end() const { return end_; }

private:
    Root write_level(const BuildIndex& build);
    Root join_neighbours(const Root& root, std::uint64_t span);

    Group& group_;
    Target target_;
    std::uint64_t end_;
    std::uint64_t page_bytes_;
};

}  // namespace hlog::write
