#pragma once

#include <cstddef>
#include <cstdint>

namespace hlog::format {

/// XXH3, compiled for one instruction set of x86-64.
struct VectorHashes {
    std::uint64_t (*xxh3_64)(const void* bytes, std::size_t size);
    void (*xxh3_128)(const void* bytes, std::size_t size, std::uint64_t& low, std::uint64_t& high);
};

extern const VectorHashes avx2_hashes;
extern const VectorHashes avx512_hashes;

}  // namespace hlog::format
