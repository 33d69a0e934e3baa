#pragma once

// The spec's "stream": bytes of a known number, stored as they are, as one byte, or through zstd.

#define ZSTD_STATIC_LINKING_ONLY  // For the name of one parameter.
#include <zstd.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "format/bytes.hpp"

namespace hlog::codec {

using format::ByteView;

inline constexpr std::size_t size_prefix_bytes = 4;

/// Writes the size of a stream or of a chunk.
void store_size(std::byte* at, std::size_t size);

/// How to look for a shorter form of some bytes.
enum class Effort : std::uint8_t {
    none,
    huffman,  ///< For bytes that are unevenly spread, but follow no pattern.
    matches,  ///< For those that do. It takes about three times as long.
    best,     ///< Several times as long again.
};

/// What has suited one stream in earlier blocks.
struct Habit {
    Effort effort = Effort::none;
    std::uint8_t blocks_left = 0;  ///< Until the efforts are compared again.
};

/// Each call writes at most `size_prefix_bytes` more than `bytes` holds, and returns the end.
class StreamEncoder {
public:
    /// Bytes that are all equal are noticed whatever the effort.
    std::byte* put(ByteView bytes, Effort effort, std::byte* out);

    /// With the least effort that does nearly as well as `Effort::matches`.
    std::byte* put(ByteView bytes, Habit& habit, std::byte* out);

    /// The shortest of all.
    std::byte* put_shortest(ByteView bytes, std::byte* out);

private:
    /// The size of a zstd frame in `out`, or 0 if it does not fit.
    std::size_t compress(ByteView bytes, Effort effort, std::span<std::byte> out);

    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

class StreamDecoder {
public:
    /// Takes a stream as long as `room` off `in`. Returns where its bytes are: in `in` or `room`.
    const std::byte* take(format::Decoder& in, std::span<std::byte> room);
    void take_into(format::Decoder& in, std::span<std::byte> out);

private:
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace hlog::codec
