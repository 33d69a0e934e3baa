#include "codec/payload.hpp"

#include "codec/byte_stream.hpp"
#include "model/buffer.hpp"

namespace hlog::codec {
namespace {

// What a payload may stand for. It keeps a forged block from asking for much memory.
constexpr std::uint64_t free_expansion = 16 << 20;
constexpr std::uint64_t most_ratio = 64;

}  // namespace

struct PayloadEncoder::State {
    const Layout& layout;
    Compression compression;
    StreamEncoder streams{};
    Buffer out{};
};

PayloadEncoder::PayloadEncoder(const Layout& layout, Compression compression)
    : state_(compression == Compression::none ? nullptr : new State{layout, compression}) {}

PayloadEncoder::~PayloadEncoder() = default;

Payload PayloadEncoder::encode(std::span<std::byte> raw, std::size_t rows) {
    if (!state_) {
        return {format::Codec::raw, raw};
    }
    const std::size_t header_bytes = format::block_header_bytes(state_->layout);
    state_->out.reserve(header_bytes + raw.size() + 2 * format::page_bytes);
    std::byte* const begin = state_->out.data() + header_bytes;
    format::store_u64(begin, raw.size() - rows * state_->layout.record_bytes);
    std::byte* end = state_->streams.put(raw, 1, begin + 8);
    std::byte* const least =
        begin + (raw.size() - std::min(raw.size(), free_expansion)) / most_ratio + 1;
    end = std::fill_n(end, std::max(least, end) - end, std::byte{0});
    return end < begin + raw.size() ? Payload{format::Codec::rows, {begin, end}}
                                    : Payload{format::Codec::raw, raw};
}

std::uint64_t decoded_bytes(format::ByteView payload, std::uint64_t rows, const Layout& layout) {
    const std::uint64_t trailer = format::Decoder(payload).u64();
    const std::uint64_t most =
        std::min(free_expansion + most_ratio * payload.size(), format::largest_payload);
    format::require(trailer <= most && rows * layout.record_bytes <= most - trailer,
                    "it declares sizes past the limits");
    return rows * layout.record_bytes + trailer;
}

void decode_payload(const Payload& payload, std::size_t /*rows*/, const Layout& /*layout*/,
                    WantedBytes /*wanted*/, std::span<std::byte> raw) {
    thread_local StreamDecoder streams;
    format::Decoder in(payload.bytes);
    in.u64();
    const std::byte* const bytes = streams.take(in, raw.size(), raw.data());
    std::memmove(raw.data(), bytes, raw.size());
}

}  // namespace hlog::codec
