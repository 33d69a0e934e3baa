#pragma once

#include <cstdint>

#include "io/posix_file.hpp"
#include "read/piece.hpp"

namespace hlog::read {

/// Chunks that wait in a nameless file in the temporary directory.
class SpillFile {
public:
    struct Place {
        std::uint64_t offset = 0;
        std::uint64_t batch = 0;
        std::size_t records = 0;
        std::size_t data_bytes = 0;
        std::size_t lengths = 0;
    };

    SpillFile();

    Place write(const Chunk& chunk);

    void read(const Place& place, LoadedChunk& out);

private:
    io::PosixFile file_;
    std::uint64_t end_ = 0;
};

}  // namespace hlog::read
