#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "io/posix_file.hpp"
#include "read/query/block_loader.hpp"

namespace hlog::read {

/// Keeps chunks outside memory, in a nameless temporary file that is made on first need. Records
/// that the log holds as they are stay there, and only their checksum is kept.
class SpillFile {
public:
    struct Location {
        std::uint64_t offset = 0;  ///< In the temporary file: the lengths, and then the records.
        std::uint64_t batch = 0;
        std::uint64_t log_offset = 0;  ///< Of the records, if they were left in the log.
        std::uint64_t checksum = 0;    ///< Of those records.
        std::uint32_t records = 0;
        std::uint32_t lengths = 0;
    };

    /// Both must outlive this.
    SpillFile(const io::File& log, const Layout& layout) : log_(log), layout_(layout) {}

    /// Unless `log_offset` is 0, the log holds the chunk's records there, byte for byte.
    Location write(const Chunk& chunk, std::uint64_t log_offset = 0);

    void read(const Location& location, LoadedChunk& out) const;

private:
    void append(std::span<const std::byte> bytes);
    void read_back(std::uint64_t offset, std::span<std::byte> out) const;

    const io::File& log_;
    const Layout& layout_;
    std::optional<io::PosixFile> file_;
    std::uint64_t end_ = 0;
};

}  // namespace hlog::read
