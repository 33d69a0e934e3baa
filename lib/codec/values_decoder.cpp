#include <algorithm>
#include <bit>
#include <cstring>

#include "codec/byte_planes.hpp"
#include "codec/repeats.hpp"
#include "codec/values.hpp"

namespace hlog::codec {
namespace {

template <class T>
class ValuesDecoder {
public:
    ValuesDecoder(format::Decoder& in, StreamDecoder& streams, Scratch& scratch)
        : in_(in), streams_(streams), scratch_(scratch) {}

    /// Takes values whose encoding is below `above`. No values take no bytes.
    void decode(std::size_t count, std::size_t above, T* out) {
        if (count == 0) {
            return;
        }
        const auto number = static_cast<std::size_t>(in_.raw(1)[0]);
        format::require(number < above, "a column has an encoding that it cannot have");
        switch (static_cast<Encoding>(number)) {
            case Encoding::plain:
                return streams_.take_into(in_,
                                          {reinterpret_cast<std::byte*>(out), count * sizeof(T)});
            case Encoding::planes:
                return planes(count, out);
            case Encoding::differences:
                return differences(count, out);
            case Encoding::dictionary:
                return dictionary(count, out);
            case Encoding::repeats:
                return repeats(count, out);
        }
    }

private:
    /// The `count` values that are nested in `outer`, which has `most`.
    const T* nested(Encoding outer, std::size_t count, std::size_t most) {
        T* const values = scratch_.values<T>(outer, most);
        decode(count, static_cast<std::size_t>(outer), values);
        return values;
    }

    void planes(std::size_t count, T* out) {
        auto* const room = scratch_.values<std::byte>(Encoding::planes, count * sizeof(T));
        std::array<const std::byte*, 8> found{};
        for (std::size_t plane = 0; plane < sizeof(T); ++plane) {
            found[plane] = streams_.take(in_, {room + plane * count, count});
        }
        join_planes(found, count, sizeof(T), reinterpret_cast<std::byte*>(out));
    }

    void differences(std::size_t count, T* out) {
        decode(count, static_cast<std::size_t>(Encoding::differences), out);
        T sum = 0;
#pragma GCC unroll 4
        for (std::size_t i = 0; i < count; ++i) {
            const T zigzag = boost::endian::little_to_native(out[i]);
            sum += (zigzag >> 1) ^ (T{0} - (zigzag & 1));
            out[i] = boost::endian::native_to_little(sum);
        }
    }

    void dictionary(std::size_t count, T* out) {
        const auto size = static_cast<std::uint8_t>(in_.raw(1)[0]);
        std::array<T, 256> entries{};
        std::memcpy(entries.data(), in_.raw(size * sizeof(T)).data(), size * sizeof(T));
        const auto* const indices = reinterpret_cast<const std::uint8_t*>(
            streams_.take(in_, {scratch_.bytes(Encoding::dictionary, count), count}));
        const std::size_t missing = count_at_least(indices, count, size);
        if (missing == 0 && size == 1) {
            std::fill_n(out, count, entries[0]);
        } else if (missing == 0) {
#pragma GCC unroll 8
            for (std::size_t i = 0; i < count; ++i) {
                out[i] = entries[indices[i]];
            }
        } else {
            const T* others = nested(Encoding::dictionary, missing, count);
#pragma GCC unroll 4
            for (std::size_t i = 0; i < count; ++i) {
                // No branch, since it could not be predicted. The entries past `size` are 0.
                const bool other = indices[i] >= size;
                out[i] = entries[indices[i]] | (*others & (T{0} - other));
                others += other;
            }
        }
    }

    static std::size_t count_at_least(const std::uint8_t* bytes, std::size_t count,
                                      std::uint8_t least) {
        std::size_t total = 0;
        for (std::size_t begin = 0; begin < count; begin += 240) {
            std::uint8_t found = 0;  // Narrow, so that the loop is vectorised well.
            for (std::size_t i = begin, end = std::min(count, begin + 240); i < end; ++i) {
                found += bytes[i] >= least ? 1 : 0;
            }
            total += found;
        }
        return total;
    }

    void repeats(std::size_t count, T* out) {
        const std::size_t bytes = (count + 7) / 8;
        std::byte* const bits = scratch_.bytes(Encoding::repeats, bytes);
        streams_.take_into(in_, {bits, bytes});
        format::require((bits[0] & std::byte{1}) != std::byte{0} &&
                            (bits[bytes - 1] >> ((count - 1) % 8 + 1)) == std::byte{0},
                        "a column's repeats do not fit its rows");
        const T* const changed = nested(Encoding::repeats, count_bits({bits, bytes}), count);
        restore_repeats(changed, bits, count, out);
    }

    format::Decoder& in_;
    StreamDecoder& streams_;
    Scratch& scratch_;
};

}  // namespace

void decode_values(ByteView chunk, std::size_t count, std::size_t width, StreamDecoder& streams,
                   Scratch& scratch, std::byte* out) {
    format::Decoder in(chunk);
    with_width(width, [&]<class T>(T /*type*/) {
        ValuesDecoder<T>(in, streams, scratch)
            .decode(count, static_cast<std::size_t>(Encoding::repeats) + 1,
                    reinterpret_cast<T*>(out));
    });
    format::require(in.rest().empty(), "a column is longer than its values");
}

}  // namespace hlog::codec
