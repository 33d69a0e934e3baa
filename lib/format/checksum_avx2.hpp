#pragma once

/// XXH3 compiled for AVX2, for processors that have it. No AVX-512: on Skylake and Cascade Lake
/// its wide registers lower the core's clock, which slows the caller and the kernel too.

#include <cstddef>
#include <cstdint>

namespace hlog::format::avx2 {

std::uint64_t xxh3_64(const void* bytes, std::size_t size);
void xxh3_128(const void* bytes, std::size_t size, std::uint64_t& low, std::uint64_t& high);

}  // namespace hlog::format::avx2
