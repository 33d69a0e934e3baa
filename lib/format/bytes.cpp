#include "format/bytes.hpp"

#include <boost/endian/conversion.hpp>

#include <hlog/error.hpp>

#include "model/message.hpp"

namespace hlog::format {
namespace {

using boost::endian::order;

template <class T>
void store(std::byte* at, T value) {
    boost::endian::endian_store<T, sizeof(T), order::little>(reinterpret_cast<unsigned char*>(at),
                                                             value);
}

template <class T>
Encoder& put(Encoder& out, T value) {
    out.bytes.resize(out.bytes.size() + sizeof(T));
    store(&out.bytes[out.bytes.size() - sizeof(T)], value);
    return out;
}

template <class T>
T take(Decoder& in) {
    return boost::endian::endian_load<T, sizeof(T), order::little>(
        reinterpret_cast<const unsigned char*>(in.raw(sizeof(T)).data()));
}

}  // namespace

void require(bool holds, const char* problem) {
    if (!holds) {
        raise(ErrorCode::damaged, problem);
    }
}

void store_u64(std::byte* at, std::uint64_t value) {
    store(at, value);
}

Encoder& Encoder::u16(std::uint16_t value) {
    return put(*this, value);
}

Encoder& Encoder::u32(std::uint32_t value) {
    return put(*this, value);
}

Encoder& Encoder::u64(std::uint64_t value) {
    return put(*this, value);
}

Encoder& Encoder::varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        bytes.push_back(static_cast<std::byte>(value | 0x80));
    }
    bytes.push_back(static_cast<std::byte>(value));
    return *this;
}

Encoder& Encoder::raw(ByteView view) {
    bytes.insert(bytes.end(), view.begin(), view.end());
    return *this;
}

std::uint16_t Decoder::u16() {
    return take<std::uint16_t>(*this);
}

std::uint32_t Decoder::u32() {
    return take<std::uint32_t>(*this);
}

std::uint64_t Decoder::u64() {
    return take<std::uint64_t>(*this);
}

std::uint64_t Decoder::varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        const auto byte = static_cast<std::uint64_t>(raw(1)[0]);
        require(shift < 63 || byte <= 1, "it holds a number of over 64 bits");
        value |= (byte & 0x7F) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
}

ByteView Decoder::raw(std::uint64_t size) {
    require(size <= rest_.size(), "it ends too early");
    const ByteView taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
}

std::string Decoder::text() {
    const ByteView view = string();
    return {reinterpret_cast<const char*>(view.data()), view.size()};
}

}  // namespace hlog::format
