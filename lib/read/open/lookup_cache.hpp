#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "read/open/log_file.hpp"

namespace hlog::read {

/// What lookups by ID or by batch have read of a log, kept for the next: index frames, and the IDs
/// of blocks for which the index has no list. It takes nothing more once it is full. Thread-safe.
class LookupCache {
public:
    using Entries = std::shared_ptr<const std::vector<format::Entry>>;

    static constexpr std::uint64_t most_bytes = std::uint64_t{256} << 20;

    /// The entries under `parent` in `run`, or null.
    [[nodiscard]] Entries children(std::uint64_t run, const format::Entry& parent) const;

    /// `entries` come from an intact frame.
    void keep_children(std::uint64_t run, const format::Entry& parent, Entries entries);

    /// Tells of a query for `batches`, and forgets the frames that were kept for other ones.
    /// Returns whether the reader is being taken through its batches in turn, so that frames are
    /// worth keeping.
    bool move_to(const Range& batches);

    /// Makes the frame under `parent`, if it is yet to be kept, stay only until `move_to` leaves
    /// it.
    void keep_briefly(const format::Entry& parent);

    /// False if the block has been read before, and has none of `ids`.
    [[nodiscard]] bool may_hold(const format::Entry& block, const Range& ids) const;

    /// Notes the IDs of a block that was read in vain.
    void keep_ids(const format::Entry& entry, const Block& block, const Layout& layout);

private:
    struct Node {
        std::uint64_t run;
        format::Entry parent;  ///< The entry against which the frame was checked.
        Entries entries;
        std::uint64_t bytes;
    };

    /// With the mutex held. Counts `bytes` as used, if there is room.
    bool reserve(std::uint64_t bytes);

    mutable std::mutex mutex_;
    std::unordered_map<std::uint64_t, Node> nodes_;            ///< The key is the frame's offset.
    std::unordered_map<std::uint64_t, format::IdList> lists_;  ///< The key is the block's offset.
    std::unordered_map<std::uint64_t, Range> brief_;           ///< The batches of some of `nodes_`.
    std::optional<Range> first_batches_;                       ///< Those of the first `move_to`.
    bool moved_ = false;
    std::uint64_t bytes_ = 0;
    bool full_ = false;
};

}  // namespace hlog::read
