#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "format/run.hpp"

namespace hlog::read {

/// One run of a log, as a reader finds it.
struct Run {
    std::uint64_t number = 0;
    std::uint64_t footer_offset = 0;  ///< 0 while the run is open.
    /// For an open run, what recovery would write, without the root.
    format::Footer footer{};
    /// The top of the index: the root, or all the blocks of an open run, perhaps in bundles.
    std::vector<format::Entry> top{};
    /// Maps the offset in a bundle's entry to its list of blocks. See bundle.hpp.
    std::map<std::uint64_t, Bytes> bundles{};
    /// For an open run: maps a writer to the sequence number of its last synced block.
    std::map<std::uint64_t, std::uint64_t> marks{};
    std::uint64_t last_batch = UINT64_MAX;  ///< Its batches above this one were rolled back.

    [[nodiscard]] bool is_open() const { return footer_offset == 0; }

    [[nodiscard]] bool may_be_torn(const format::BlockId& block) const {
        const auto mark = marks.find(block.writer);
        return mark != marks.end() && block.sequence > mark->second;
    }

    [[nodiscard]] std::uint64_t rank_of(std::uint64_t writer) const {
        return writer / footer.start.threads;
    }

    [[nodiscard]] std::uint64_t torn_blocks() const {
        std::uint64_t count = 0;
        for (const format::TornBlocks& torn : footer.torn) {
            count += torn.sequences.last - torn.sequences.first + 1;
        }
        return count;
    }
};

}  // namespace hlog::read
