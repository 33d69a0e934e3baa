#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "convert/npy_dtype.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

template <class Word>
Word load(const std::byte* in, bool swapped) {
    std::array<std::byte, sizeof(Word)> bytes{};
    std::memcpy(bytes.data(), in, sizeof(Word));
    if (swapped) {
        std::reverse(bytes.begin(), bytes.end());
    }
    return std::bit_cast<Word>(bytes);
}

/// The bits of the float32 with a float16's value. A NaN keeps its payload.
std::uint32_t widen_half(std::uint32_t half) {
    const std::uint32_t sign = (half & 0x8000) << 16;
    const std::uint32_t exponent = (half >> 10) & 0x1f;
    const std::uint32_t fraction = half & 0x3ff;
    if (exponent == 0) {
        return sign | std::bit_cast<std::uint32_t>(static_cast<float>(fraction) * 0x1p-24F);
    }
    return sign | (exponent == 0x1f ? 0xff : exponent + 127 - 15) << 23 | fraction << 13;
}

std::byte* decode_text(const NpyType& type, const std::byte* in, std::byte* out) {
    std::memset(out, 0, type.bytes);
    char* next = reinterpret_cast<char*>(out);
    for (std::size_t at = 0; at < type.bytes; at += sizeof(char32_t)) {
        const auto code = load<char32_t>(in + at, type.swapped);
        if (code > max_code_point) {
            refuse_field(type.field.name, "holds a character that is not in Unicode");
        }
        next = Utf8::encode(code, next);
    }
    return out + type.bytes;
}

}  // namespace

bool NpyType::is_packed_native() const {
    std::size_t covered = 0;
    for (const NpyType& member : members) {
        covered += member.is_packed_native() ? member.bytes * member.elements : 0;
    }
    return coding == Coding::structure ? covered == bytes : coding == Coding::plain && !swapped;
}

std::byte* NpyType::decode(const std::byte* in, std::size_t count, std::byte* out) const {
    const std::byte* const end = in + count * bytes;
    if (coding == Coding::plain && !swapped) {
        return std::copy(in, end, out);
    }
    for (; in < end; in += bytes) {
        switch (coding) {
            case Coding::plain:
                out = std::reverse_copy(in, in + bytes, out);
                break;
            case Coding::boolean:
                *out++ = std::byte{*in != std::byte{0}};
                break;
            case Coding::half: {
                const std::uint32_t single = widen_half(load<std::uint16_t>(in, swapped));
                std::memcpy(out, &single, sizeof single);
                out += sizeof single;
                break;
            }
            case Coding::ucs4:
                out = decode_text(*this, in, out);
                break;
            case Coding::structure:
                for (const NpyType& member : members) {
                    out = member.decode(in + member.offset, member.elements, out);
                }
                break;
        }
    }
    return out;
}

}  // namespace hlog::convert
