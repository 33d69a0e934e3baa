#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "io/posix_file.hpp"
#include "read/piece.hpp"

namespace hlog::read {

/// Chunks that wait outside memory: in a nameless file in the temporary directory, which is made
/// on first need, or where they lie in the log.
class SpillFile {
public:
    struct Place {
        std::uint64_t offset = 0;  ///< In the temporary file: the lengths, and then the records.
        std::uint64_t batch = 0;
        std::uint64_t log_offset = 0;  ///< Of the records, if they were left in the log.
        std::uint64_t checksum = 0;    ///< Likewise.
        std::uint32_t records = 0;
        std::uint32_t lengths = 0;
    };

    /// `log` must outlive this.
    explicit SpillFile(const LogFile& log) : log_(log) {}

    /// Unless `log_offset` is 0, the log holds the chunk's records there, byte for byte.
    Place write(const Chunk& chunk, std::uint64_t log_offset = 0);

    void read(const Place& place, LoadedChunk& out) const;

private:
    void append(std::span<const std::byte> bytes);
    void read_back(std::uint64_t offset, std::span<std::byte> out) const;

    const LogFile& log_;
    std::optional<io::PosixFile> file_;
    std::uint64_t end_ = 0;
};

}  // namespace hlog::read
