#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "read/query/block_loader.hpp"
#include "read/sort/spill.hpp"
#include "read/sort/window.hpp"

namespace hlog::read {

using SortKey = std::pair<std::uint64_t, std::uint64_t>;  ///< Batch and ID.

/// Sorted records of one batch that wait in the log or in a spill file. Of equal keys, those of
/// the earlier segment in a list come first.
struct Segment {
    SortKey min;
    SortKey max;
    std::uint64_t memory = 0;
    std::size_t chain = 0;  ///< Segments of one chain are adjacent, and do not overlap.
    const PlannedBlock* planned = nullptr;  ///< If null, the records are at `location`.
    SpillFile::Location location{};
};

/// The indices of `segments`, stably sorted.
std::vector<std::size_t> sorted_by(std::span<const Segment> segments, SortKey Segment::*key);

/// The most memory, and the most segments, that a merge holds at once.
struct Peak {
    std::uint64_t memory = 0;
    std::uint64_t segments = 0;
};
Peak peak_of(std::span<const Segment> segments);

/// Merges segments into one stream. Each is in memory only while the merge is within its keys.
///
/// Picking each history from among thousands of segments would miss the cache every time. So the
/// segment that is furthest behind hands a few histories to a window, which is sorted in bulk.
class SegmentMerge {
public:
    /// Returns false if the segment has been dropped.
    using Load = std::function<bool(const Segment&, LoadedChunk&)>;

    SegmentMerge(std::span<const Segment> segments, const Layout& layout, std::size_t chunk_bytes,
                 Load load);

    /// Whole histories of one batch; null at the end.
    LoadedChunk* next();

private:
    /// The position of an input's next history, and the input's number.
    using Head = std::pair<Window::Position, std::uint32_t>;

    [[nodiscard]] Window::Position first_waiting() const;
    [[nodiscard]] Window::Position frontier() const;
    void load_next();
    void take_stretch();
    void fill_window();
    void emit(std::span<const std::byte> records);

    std::span<const Segment> segments_;
    std::vector<std::size_t> waiting_;  ///< Segments not yet loaded, the next one last.
    const Layout& layout_;
    std::size_t chunk_bytes_;
    Load load_;
    std::uint64_t batch_ = 0;  ///< The batch that is being merged.
    std::priority_queue<Head, std::vector<Head>, std::greater<>> heads_;
    std::vector<Chunk> rests_;         ///< What is left of each input.
    std::vector<LoadedChunk> loaded_;  ///< One for each input.
    std::vector<std::uint32_t> idle_inputs_;
    Window window_;
    LoadedChunk out_;
    std::size_t filled_ = 0;
};

}  // namespace hlog::read
