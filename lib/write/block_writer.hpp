#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "write/block_sealer.hpp"
#include "write/frame_writer.hpp"
#include "write/index_builder.hpp"
#include "write/table_sealer.hpp"
#include "write/write_queue.hpp"

namespace hlog::detail {
class OpenLog;
}

namespace hlog::write {

/// Takes one appender's blocks from a full buffer to the file and the index. For one thread at a
/// time: the appender's own, or its background thread.
class BlockWriter {
public:
    explicit BlockWriter(const detail::OpenLog& log);

    /// Writes `block` as number `progress.sequence`. It must be reset next.
    void write(BlockBuffer& block, std::uint64_t batch, const format::WriterProgress& progress);
    void write_marker(const format::WriterProgress& progress);

    /// Until this returns, frames may be held back for a larger write.
    void drain() { queue_->drain(); }

    /// What can be written without claiming more space.
    [[nodiscard]] std::uint64_t room() const { return frames_->room(); }

    // The steps of closing, in order.

    /// Writes the last block if that takes no new extent, and otherwise keeps it, in `block`.
    void write_last(BlockBuffer& block, std::uint64_t batch,
                    const format::WriterProgress& progress);

    /// Gives back the rest of the extent, and ends the threads. No frame may follow in an extent.
    void release();

    /// The end of this writer's frames. Absent if the allocator does not tell their offsets.
    [[nodiscard]] std::optional<std::uint64_t> end() const { return frames_->end(); }

    /// The size of the block that `write_last` has kept, or 0.
    [[nodiscard]] std::uint64_t deferred_bytes() const;
    void write_deferred(std::uint64_t offset, const format::WriterProgress& progress);

    /// Frees the memory for sealing.
    void discard();

    /// The index so far, and the later blocks, which it does not cover yet.
    IndexBuilder index;
    std::vector<format::Entry> unindexed;

private:
    SealedBlock seal(BlockBuffer& block, std::uint64_t batch,
                     const format::WriterProgress& progress);

    const detail::OpenLog& log_;
    std::optional<BlockSealer> sealer_;
    std::optional<TableSealer> table_sealer_;  ///< In its place, for several tables.
    std::unique_ptr<WriteQueue> queue_;
    std::unique_ptr<FrameWriter> frames_;
    std::optional<SealedBlock> deferred_;
};

}  // namespace hlog::write
