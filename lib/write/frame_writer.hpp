#pragma once

#include <cstdint>
#include <span>

#include "format/file_id.hpp"
#include "format/frame.hpp"
#include "io/file.hpp"
#include "write/allocator.hpp"
#include "write/block_buffer.hpp"

namespace hlog::write {

/// Where the frames of one run go. All of a rank's writers share it.
struct Target {
    io::File* file = nullptr;  ///< Null for a rehearsal, which only measures.
    Allocator* allocator = nullptr;
    const Layout* layout = nullptr;
    format::FileId id{};
    std::uint64_t run = 0;
    std::uint64_t start = 0;  ///< No frame goes before it, so the first extent may be short.
    std::uint64_t extent_bytes = 0;
    bool early_writeback = false;
};

/// Puts one writer's frames into the file, in the extents that it claims or in a given region.
class FrameWriter {
public:
    explicit FrameWriter(const Target& target) : target_(target) {}

    /// Writes from `offset` on, where the caller has made sure of enough room.
    FrameWriter(const Target& target, std::uint64_t offset);

    /// Returns the block's entry, whose offset is 0 if the allocator placed it. Spoils the payload.
    format::Entry write_block(SealedBlock block, const format::Progress& progress);

    /// Writes a frame that is no larger than an extent, and returns its offset.
    std::uint64_t write(format::FrameHeader header, format::ByteView payload);

    /// What is left of the current extent.
    [[nodiscard]] std::uint64_t room() const { return limit_ - next_; }

    /// The end of the last frame; 0 before any extent is claimed.
    [[nodiscard]] std::uint64_t end() const { return next_; }

    /// Gives up the rest of the current extent.
    void release();

    [[nodiscard]] const Target& target() const { return target_; }

private:
    [[nodiscard]] bool appends() const;
    void make_room(std::uint64_t bytes);
    void put(std::uint64_t offset, format::ByteView frame);

    Target target_;
    std::uint64_t next_ = 0;
    std::uint64_t limit_ = 0;
};

}  // namespace hlog::write
