#pragma once

// The spec's "values": a sequence of numbers of one width, under one of five encodings.
// Values are handled by their bits, in the file's byte order.

#include <array>
#include <cstddef>
#include <cstdint>

#include <boost/endian/conversion.hpp>

#include "codec/byte_stream.hpp"
#include "codec/chunks.hpp"
#include "model/buffer.hpp"

namespace hlog::codec {

/// The last three leave values of their own to encode, which must take a lower one.
enum class Encoding : std::uint8_t { plain, planes, differences, dictionary, repeats };

/// Calls `visit(T{})` with the unsigned type of `width` bytes.
template <class Visit>
decltype(auto) with_width(std::size_t width, Visit&& visit) {
    return width == 8   ? visit(std::uint64_t{})
           : width == 4 ? visit(std::uint32_t{})
           : width == 2 ? visit(std::uint16_t{})
                        : visit(std::uint8_t{});
}

/// Maps small differences of either sign to small numbers: 0, -1, 1, -2 to 0, 1, 2, 3.
template <class T>
T zigzag_difference(T value, T before) {
    using boost::endian::little_to_native;
    const T difference = little_to_native(value) - little_to_native(before);
    const T sign = T{0} - (difference >> (8 * sizeof(T) - 1));
    return boost::endian::native_to_little(static_cast<T>(static_cast<T>(difference << 1) ^ sign));
}

/// Working memory for one chunk: a buffer for each encoding, since they nest.
class Scratch {
public:
    template <class T>
    T* values(Encoding encoding, std::size_t count) {
        Buffer& buffer = buffers_.at(static_cast<std::size_t>(encoding));
        buffer.reserve(count * sizeof(T) + Columns::slack_bytes);
        return reinterpret_cast<T*>(buffer.data());
    }

    /// For a dictionary's indices, or the bits of repeats.
    std::byte* bytes(Encoding encoding, std::size_t count) {
        Buffer& buffer = encoding == Encoding::repeats ? bits_ : indices_;
        buffer.reserve(count + Columns::slack_bytes);
        return buffer.data();
    }

private:
    std::array<Buffer, 5> buffers_;
    Buffer bits_;
    Buffer indices_;
};

/// The most that `encode_values` writes for values of `bytes` in all, on the way or in the end.
constexpr std::size_t most_encoded_bytes(std::size_t bytes) {
    return 2 * bytes + 4096;
}

/// Of one chunk's streams.
struct Habits {
    Habit repeats;
    Habit indices;
    Habit plain;
    std::array<Habit, 8> planes;
    std::array<Habit, 8> differences;
};

/// Encodes the values of one chunk to `out`, and returns the end. With `habits` it picks encodings
/// from a sample; without, it tries them in turn. `values` is as in `Columns`.
std::byte* encode_values(const std::byte* values, std::size_t count, const ChunkPlace& place,
                         Habits* habits, StreamEncoder& streams, Scratch& scratch, std::byte* out);

/// Raises `ErrorCode::damaged` unless `chunk` is exactly `count` values. `out` is as in `Columns`.
void decode_values(ByteView chunk, std::size_t count, std::size_t width, StreamDecoder& streams,
                   Scratch& scratch, std::byte* out);

}  // namespace hlog::codec
