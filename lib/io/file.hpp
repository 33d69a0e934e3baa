#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <hlog/export.hpp>
#include <hlog/info.hpp>

#include "io/file_system.hpp"

namespace hlog::io {

/// An open file. Threads may use it at once, on different ranges. Failures raise `hlog::Error`
/// with the cause alone; the caller adds the path and the rank.
class HLOG_API File {
public:
    virtual ~File() = default;

    [[nodiscard]] virtual std::uint64_t size() const = 0;

    /// Returns the number of bytes read, which falls short only at the end of the file.
    [[nodiscard]] virtual std::size_t read(std::uint64_t offset,
                                           std::span<std::byte> out) const = 0;

    /// Writes everything or raises; after raising, any part may have been written.
    virtual void write(std::uint64_t offset, std::span<const std::byte> bytes) = 0;

    /// Returns once all that was written through this object is on the disk.
    virtual void sync() = 0;

    virtual void truncate(std::uint64_t size) = 0;

    /// Reports errors that the file system held back, and gives up the liveness lock.
    virtual void close() {}

    /// Whether the file has lost its last name, so that it will vanish once it is closed.
    [[nodiscard]] virtual bool is_deleted() const { return false; }

    [[nodiscard]] virtual FileSystem file_system() const { return {}; }

    /// By this host's clock, so it may be negative.
    [[nodiscard]] virtual std::int64_t seconds_since_write() const { return INT64_MAX; }

    /// Where a lost host's cached writes could still arrive later, waits until those before
    /// `offset` have reached the servers. That bounds what a recovery has to keep clear of.
    virtual void send_writes_before(std::uint64_t /*offset*/) {}

    /// Whether writes go past the page cache.
    [[nodiscard]] virtual bool is_direct() const { return false; }

    // The rest is advice. Where it is not supported, it does nothing.

    virtual void preallocate(std::uint64_t /*offset*/, std::uint64_t /*bytes*/) {}

    /// Gives back preallocated space that will not be written.
    virtual void release(std::uint64_t /*offset*/, std::uint64_t /*bytes*/) {}

    /// Starts to move a range to the disk, without waiting.
    virtual void start_writeback(std::uint64_t /*offset*/, std::uint64_t /*bytes*/) {}

    /// Starts to move the whole file to the disk, and takes what has arrived there out of this
    /// host's page cache.
    virtual void evict() const {}

    /// Skips what is known to be sparse, from `offset` on.
    [[nodiscard]] virtual std::uint64_t next_data(std::uint64_t offset) const { return offset; }

    [[nodiscard]] virtual std::uint64_t stripe_bytes() const { return 4096; }

    /// Takes the liveness lock, which a job's ranks share. With `first`, raises `ErrorCode::busy`
    /// if anyone else holds it. Returns false if the file system has no locks.
    virtual bool lock(bool /*first*/) { return false; }

    /// Whether another open file holds the liveness lock. `gone` only if locks reach all hosts.
    [[nodiscard]] virtual Liveness writer() const { return Liveness::unknown; }
};

}  // namespace hlog::io
