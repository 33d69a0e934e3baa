#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <hlog/attributes.hpp>

namespace hlog::format {

using ByteView = std::span<const std::byte>;

inline constexpr std::uint64_t page_bytes = 4096;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
    return (value + unit - 1) / unit * unit;
}

constexpr std::uint64_t pad(std::uint64_t bytes) {
    return round_up(bytes, page_bytes);
}

void store_u64(std::byte* at, std::uint64_t value);

/// Builds little-endian bytes.
class Encoder {
public:
    Encoder& u16(std::uint16_t value);
    Encoder& u32(std::uint32_t value);
    Encoder& u64(std::uint64_t value);
    Encoder& varint(std::uint64_t value);
    Encoder& raw(ByteView view);

    /// A length and the bytes.
    Encoder& string(ByteView view) { return u64(view.size()).raw(view); }
    Encoder& string(std::string_view text) { return string(std::as_bytes(std::span(text))); }

    Bytes bytes;
};

/// Reads what `Encoder` wrote. Going past the end raises `ErrorCode::damaged`.
class Decoder {
public:
    explicit Decoder(ByteView view) : rest_(view) {}

    std::uint16_t u16();
    std::uint32_t u32();
    std::uint64_t u64();
    std::uint64_t varint();
    ByteView raw(std::uint64_t size);
    ByteView string() { return raw(u64()); }
    std::string text();

    [[nodiscard]] ByteView rest() const { return rest_; }

private:
    ByteView rest_;
};

/// Raises `ErrorCode::damaged` with `problem` unless `holds`.
void require(bool holds, const char* problem);

}  // namespace hlog::format
