#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "format/bytes.hpp"
#include "io/file.hpp"
#include "model/buffer.hpp"
#include "write/workers.hpp"

namespace hlog::write {

/// Gathers adjacent frames into large, aligned writes. For one thread at a time. A failed
/// write is raised by the call that made it or, with workers, by later ones.
class WriteQueue {
public:
    struct Settings {
        /// No write crosses a multiple of this. 0 passes each frame on as it comes.
        std::size_t write_bytes = 0;
        /// How many writes `workers` may have at once; 1 without them.
        std::size_t buffers = 1;
        bool early_writeback = false;
    };

    /// Without `workers`, the calling thread writes. A `syncer` syncs the file now and then, so
    /// that a later sync finds little left to do. `file` must outlive this.
    WriteQueue(io::File& file, const Settings& settings, std::unique_ptr<Workers> workers,
               std::unique_ptr<Workers> syncer);

    /// `frame` is whole pages, and is free again on return. Waits if all buffers are taken.
    void write(std::uint64_t offset, format::ByteView frame);

    /// Returns once all frames are in the file.
    void drain();

    /// The same for the frames before `offset`.
    void drain_before(std::uint64_t offset);

private:
    void send();
    void sync_ahead(std::size_t bytes);
    void transfer(std::uint64_t offset, format::ByteView bytes) const;
    std::byte* next_buffer();

    io::File& file_;
    Settings settings_;
    Buffer memory_;
    std::size_t sent_ = 0;                ///< The number of writes, which use the buffers in turn.
    std::vector<std::uint64_t> sent_to_;  ///< For each buffer, the offset of its last write.
    std::span<std::byte> gathered_;
    std::uint64_t offset_ = 0;  ///< Of `gathered_`, in the file.
    std::uint64_t unsynced_bytes_ = 0;
    std::unique_ptr<Workers> syncer_;
    std::unique_ptr<Workers> workers_;  ///< Last, so that they end before the memory is freed.
};

}  // namespace hlog::write
