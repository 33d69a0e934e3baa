#pragma once

// The spec's "stream": bytes of a known number, stored as they are, as one byte, or through zstd.

#include <zstd.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "format/bytes.hpp"

namespace hlog::codec {

using format::ByteView;

inline constexpr std::size_t size_prefix_bytes = 4;

/// Fills in the size at `prefix` of what lies between it and `end`, and returns `end`.
std::byte* close_sized(std::byte* prefix, std::byte* end);

/// Takes a size and that many bytes off `in`.
ByteView take_sized(format::Decoder& in);

class StreamEncoder {
public:
    /// Writes at most `size_prefix_bytes` more than `bytes` holds, and returns the end.
    std::byte* put(ByteView bytes, int level, std::byte* out);

private:
    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

class StreamDecoder {
public:
    /// Takes a stream of `count` bytes off `in`. Returns where they are: in `in` or in `room`.
    const std::byte* take(format::Decoder& in, std::size_t count, std::byte* room);

private:
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace hlog::codec
