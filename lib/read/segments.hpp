#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "read/piece.hpp"
#include "read/spill.hpp"

namespace hlog::read {

using Key = std::pair<std::uint64_t, std::uint64_t>;  ///< Batch and ID.

/// Sorted records of one batch that wait in the log or in a spill file. Of equal keys, those of
/// the earlier segment in a list come first.
struct Segment {
    Key min;
    Key max;
    std::uint64_t memory = 0;
    std::size_t chain = 0;  ///< Neighbours with the same number follow one another in key order.
    const Piece* piece = nullptr;  ///< If null, the records are at `place`.
    SpillFile::Place place{};
};

/// The indices of `segments`, stably sorted.
std::vector<std::size_t> sorted_by(std::span<const Segment> segments, Key Segment::*key);

/// The most that a merge of `segments` holds at once.
struct Peak {
    std::uint64_t memory = 0;
    std::uint64_t segments = 0;
};
Peak peak_of(std::span<const Segment> segments);

/// Merges segments into one stream. Each is in memory only while the merge is within its keys.
class SegmentMerge {
public:
    /// Returns false if the segment has been dropped.
    using Load = std::function<bool(const Segment&, LoadedChunk&)>;

    SegmentMerge(std::span<const Segment> segments, const Layout& layout, std::size_t chunk_bytes,
                 Load load);

    /// Whole histories of one batch; null at the end.
    LoadedChunk* next();

private:
    /// An ID in the high half, and a segment's index and its input's in the low. One comparison
    /// orders two of them, with no branch.
    __extension__ using Head = unsigned __int128;

    /// What is left of a loaded segment.
    struct Input {
        const std::byte* next = nullptr;
        const std::byte* end = nullptr;
        const std::uint32_t* length = nullptr;  ///< Null if each history has one record.
    };

    static Head head_of(std::uint64_t id, std::size_t segment, std::size_t input);
    [[nodiscard]] Head first_waiting() const;
    void load_next();
    std::size_t take_from_top(std::size_t filled);
    void replace_top(Head head);

    std::span<const Segment> segments_;
    std::vector<std::size_t> waiting_;  ///< The next is last.
    const Layout& layout_;
    std::size_t chunk_bytes_;
    Load load_;
    std::uint64_t batch_ = 0;  ///< Of all in the heap.
    Head first_waiting_ = 0;
    std::vector<Head> heap_;
    std::vector<Input> inputs_;
    std::vector<LoadedChunk> loaded_;  ///< One for each input.
    std::vector<std::size_t> idle_inputs_;
    LoadedChunk out_;
};

}  // namespace hlog::read
