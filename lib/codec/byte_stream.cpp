#include "codec/byte_stream.hpp"

#include <zstd_errors.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include <boost/endian/conversion.hpp>

namespace hlog::codec {
namespace {

constexpr std::size_t least_to_compress = 32;  // A frame has about 10 bytes of its own.
constexpr std::size_t least_to_learn_from = 256;
constexpr std::uint8_t blocks_between_trials = 31;

/// Keeps a lack of memory from passing for damage, or for data that does not compress.
std::size_t unless_out_of_memory(std::size_t result) {
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) {
        throw std::bad_alloc();
    }
    return result;
}

/// Some builds of zstd would also decode its formats from before the standard.
bool has_standard_frames(ByteView frames) {
    while (!frames.empty()) {
        const std::uint32_t magic = format::Decoder(frames).u32();
        if (magic != ZSTD_MAGICNUMBER &&
            (magic & ZSTD_MAGIC_SKIPPABLE_MASK) != ZSTD_MAGIC_SKIPPABLE_START) {
            return false;
        }
        const std::size_t size = ZSTD_findFrameCompressedSize(frames.data(), frames.size());
        if (ZSTD_isError(size) != 0) {
            return false;
        }
        frames = frames.subspan(size);
    }
    return true;
}

}  // namespace

void store_size(std::byte* at, std::size_t size) {
    boost::endian::store_little_u32(reinterpret_cast<unsigned char*>(at),
                                    static_cast<std::uint32_t>(size));
}

std::size_t StreamEncoder::compress(ByteView bytes, Effort effort, std::span<std::byte> out) {
    ZSTD_CCtx* const zstd = zstd_.get();
    if (zstd == nullptr) {
        throw std::bad_alloc();
    }
    ZSTD_CCtx_reset(zstd, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, effort == Effort::best ? 7 : 1);
    // zstd has no mode without matches, but a long step through the input finds none. That would
    // also turn Huffman codes off, but for a parameter which a later zstd may refuse.
    if (effort == Effort::huffman &&
        ZSTD_isError(ZSTD_CCtx_setParameter(zstd, ZSTD_c_literalCompressionMode, 1)) == 0) {
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_targetLength, 1 << 16);
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, 6);
    }
    const std::size_t size = unless_out_of_memory(
        ZSTD_compress2(zstd, out.data(), out.size(), bytes.data(), bytes.size()));
    return ZSTD_isError(size) != 0 ? 0 : size;
}

std::byte* StreamEncoder::put(ByteView bytes, Effort effort, std::byte* out) {
    std::byte* const body = out + size_prefix_bytes;
    std::size_t size = 0;
    if (!bytes.empty() && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0) {
        bytes = bytes.first(1);
    } else if (effort != Effort::none && bytes.size() >= least_to_compress) {
        size = compress(bytes, effort, {body, bytes.size() - 1});
    }
    if (size == 0) {
        size = bytes.size();
        std::copy(bytes.begin(), bytes.end(), body);
    }
    store_size(out, size);
    return body + size;
}

std::byte* StreamEncoder::put(ByteView bytes, Habit& habit, std::byte* out) {
    if (habit.blocks_left != 0) {
        --habit.blocks_left;
        return put(bytes, habit.effort, out);
    }
    const std::byte* const huffman = put(bytes, Effort::huffman, out);
    std::byte* const matches = put(bytes, Effort::matches, out);
    if (static_cast<std::size_t>(matches - out) <= size_prefix_bytes + 1 ||
        bytes.size() < least_to_learn_from) {
        return matches;
    }
    // An effort must save an eighth, and matches must clearly beat Huffman codes.
    const std::byte* const worth_it = out + bytes.size() - bytes.size() / 8;
    const std::byte* const nearly = matches + (matches - out) / 32 + bytes.size() / 256;
    const Effort effort = huffman <= nearly ? Effort::huffman : Effort::matches;
    habit = {std::min<const std::byte*>(huffman, matches) > worth_it ? Effort::none : effort,
             blocks_between_trials};
    return huffman < matches ? put(bytes, Effort::huffman, out) : matches;
}

std::byte* StreamEncoder::put_shortest(ByteView bytes, std::byte* out) {
    const std::byte* const huffman = put(bytes, Effort::huffman, out);
    if (std::cmp_equal(huffman - out, size_prefix_bytes + bytes.size())) {
        // Most streams are noise, in which a long search is as vain as a quick one.
        if (std::byte* const quick = put(bytes, Effort::matches, out); quick == huffman) {
            return quick;
        }
    }
    std::byte* const best = put(bytes, Effort::best, out);
    return huffman < best ? put(bytes, Effort::huffman, out) : best;
}

const std::byte* StreamDecoder::take(format::Decoder& in, std::span<std::byte> room) {
    const ByteView stored = in.raw(in.u32());
    if (stored.size() == room.size()) {
        return stored.data();
    }
    format::require(!stored.empty() && stored.size() < room.size(), "a stream has a wrong size");
    if (stored.size() == 1) {
        std::fill(room.begin(), room.end(), stored[0]);
        return room.data();
    }
    format::require(has_standard_frames(stored), "its compressed bytes do not decode");
    if (zstd_ == nullptr) {
        throw std::bad_alloc();
    }
    const std::size_t size = unless_out_of_memory(
        ZSTD_decompressDCtx(zstd_.get(), room.data(), room.size(), stored.data(), stored.size()));
    format::require(size == room.size(), "its compressed bytes do not decode");
    return room.data();
}

void StreamDecoder::take_into(format::Decoder& in, std::span<std::byte> out) {
    if (const std::byte* const bytes = take(in, out); bytes != out.data()) {
        std::copy_n(bytes, out.size(), out.data());
    }
}

}  // namespace hlog::codec
