#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "format/file_id.hpp"
#include "format/frame.hpp"
#include "io/file.hpp"
#include "write/block_sealer.hpp"
#include "write/extent_map.hpp"
#include "write/write_queue.hpp"

namespace hlog::write {

/// Where the frames of one run go.
struct Target {
    io::File* file = nullptr;  ///< Null for a dry run, which only measures.
    const Layout* layout = nullptr;
    format::FileId id{};
    std::uint64_t run = 0;
    std::uint64_t start = 0;  ///< No frame goes before it, so the first extent may be short.
    std::uint64_t extent_bytes = 0;
    Ramp ramp{};
    WriteQueue* queue = nullptr;  ///< An appender's own. Without one, frames go straight to `file`.
};

/// Writes frames one after another. `Allocator::make_writer` makes one that finds its own space.
class FrameWriter {
public:
    /// Writes from `offset` on, where the caller has made sure of enough room.
    FrameWriter(const Target& target, std::uint64_t offset) : next_(offset), target_(target) {}
    virtual ~FrameWriter() = default;

    /// Returns the block's entry, whose offset is 0 if it is unknown. Overwrites the payload.
    format::Entry write_block(SealedBlock block, const format::WriterProgress& progress);

    /// Writes a frame that is no larger than an extent. Returns its offset, or 0 if unknown.
    std::uint64_t write(format::FrameHeader header, format::ByteView payload);

    /// What can be written without claiming more space.
    [[nodiscard]] std::uint64_t room() const { return limit_ - next_; }

    /// Where the next frame goes. Absent if this writer does not learn its offsets.
    [[nodiscard]] virtual std::optional<std::uint64_t> end() const { return next_; }

    /// Gives back the space that was claimed and not used.
    virtual void release() {}

    [[nodiscard]] const Target& target() const { return target_; }

protected:
    virtual void make_room(std::uint64_t /*bytes*/) {}
    virtual void put(std::uint64_t offset, format::ByteView frame);

    std::uint64_t next_;
    std::uint64_t limit_ = UINT64_MAX;

private:
    Target target_;
};

}  // namespace hlog::write
