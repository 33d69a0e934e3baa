#pragma once

// A block's records and trailer, to the compressed payload that the spec describes, and back.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <hlog/options.hpp>

#include "format/block.hpp"
#include "model/layout.hpp"

namespace hlog::codec {

struct Payload {
    format::Codec codec = format::Codec::raw;
    std::span<std::byte> bytes{};
};

/// Compresses one block after another. For one thread at a time.
class PayloadEncoder {
public:
    PayloadEncoder(const Layout& layout, Compression compression);
    ~PayloadEncoder();

    /// `raw` is `rows` records and their trailer. It is returned as it is if nothing is smaller.
    /// Otherwise the result has room for a frame around it, and is valid until the next call.
    Payload encode(std::span<std::byte> raw, std::size_t rows);

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// For each byte of a record, whether a reader needs it. Empty stands for all.
using WantedBytes = std::span<const std::uint8_t>;

/// The size of the records and the trailer that `payload` holds. Raises `ErrorCode::damaged` if
/// that is more than so few bytes may stand for.
std::uint64_t decoded_bytes(format::ByteView payload, std::uint64_t rows, const Layout& layout);

/// Fills `raw`, which has `decoded_bytes`, but may pass over the columns that are not wanted.
/// Raises `ErrorCode::damaged` unless what it decodes follows the spec. Thread-safe.
void decode_payload(const Payload& payload, std::size_t rows, const Layout& layout,
                    WantedBytes wanted, std::span<std::byte> raw);

/// Adds what each of `chunk_places(layout)` takes in `payload` to `sizes`. Where the payload is
/// not in chunks, they share it by their widths.
void add_chunk_sizes(const Payload& payload, std::uint64_t rows, const Layout& layout,
                     std::span<std::uint64_t> sizes);

}  // namespace hlog::codec
