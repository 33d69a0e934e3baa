#include "codec/byte_stream.hpp"

#include <algorithm>
#include <cstring>

#include <boost/endian/conversion.hpp>

namespace hlog::codec {

std::byte* close_sized(std::byte* prefix, std::byte* end) {
    boost::endian::store_little_u32(reinterpret_cast<unsigned char*>(prefix),
                                    static_cast<std::uint32_t>(end - prefix - size_prefix_bytes));
    return end;
}

ByteView take_sized(format::Decoder& in) {
    return in.raw(in.u32());
}

std::byte* StreamEncoder::put(ByteView bytes, int level, std::byte* out) {
    std::byte* const body = out + size_prefix_bytes;
    const std::size_t size = bytes.size() < 32
                                 ? SIZE_MAX
                                 : ZSTD_compressCCtx(zstd_.get(), body, bytes.size() - 1,
                                                     bytes.data(), bytes.size(), level);
    return close_sized(
        out, ZSTD_isError(size) != 0 ? std::copy(bytes.begin(), bytes.end(), body) : body + size);
}

const std::byte* StreamDecoder::take(format::Decoder& in, std::size_t count, std::byte* room) {
    const ByteView stored = take_sized(in);
    if (stored.size() == count) {
        return stored.data();
    }
    if (stored.size() == 1) {
        std::fill_n(room, count, stored[0]);
    } else {
        format::require(
            ZSTD_decompressDCtx(zstd_.get(), room, count, stored.data(), stored.size()) == count,
            "its compressed bytes do not decode");
    }
    return room;
}

}  // namespace hlog::codec
