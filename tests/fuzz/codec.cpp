// Any bytes as a compressed payload must decode or raise damage; and any bytes as records must
// come back from the encoder. The first byte picks the schema, the codec and the compression, and
// the next two the number of rows.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include <hlog/error.hpp>

#include "codec/payload.hpp"

namespace hlog::test {
namespace {

const std::array<Layout, 4> layouts{
    Layout(Schema({{.name = "a"}}), true),
    Layout(Schema({{.name = "a", .type = Type::float32}, {.name = "b", .type = Type::int16}}),
           true),
    Layout(Schema({{.name = "a", .type = Type::int64}, {.name = "b", .type = Type::boolean}}),
           true),
    Layout(Schema({{.name = "a", .type = Type::text, .size = 3},
                   {.name = "b", .type = Type::int32, .shape = {17}}}),
           true)};

Bytes decode(const codec::Payload& payload, std::size_t rows, const Layout& layout) {
    Bytes raw(codec::decoded_bytes(payload.bytes, rows, layout));
    codec::decode_payload(payload, rows, layout, {}, raw);
    return raw;
}

void round_trip(Bytes raw, const Layout& layout, Compression compression) {
    const std::size_t rows = raw.size() / layout.record_bytes;
    codec::PayloadEncoder encoder(layout, compression);
    const codec::Payload stored = encoder.encode(raw, rows);
    if (stored.codec != format::Codec::raw && decode(stored, rows, layout) != raw) {
        std::abort();
    }
}

void try_bytes(unsigned choices, std::size_t rows, Bytes bytes) {
    const Layout& layout = layouts[choices & 3];
    const Compression compression = (choices & 8) != 0 ? Compression::small : Compression::fast;
    round_trip(bytes, layout, compression);
    Bytes raw;
    try {
        raw = decode({(choices & 4) != 0 ? format::Codec::rows : format::Codec::columns, bytes},
                     rows, layout);
    } catch (const Error& error) {
        if (error.code() != ErrorCode::damaged) {
            std::abort();
        }
    }
    raw.resize(std::min<std::size_t>(raw.size(), 1 << 16));
    round_trip(raw, layout, compression);
}

}  // namespace
}  // namespace hlog::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (size >= 3) {
        const auto* const bytes = reinterpret_cast<const std::byte*>(data);
        hlog::test::try_bytes(data[0], data[1] + 256 * data[2], {bytes + 3, bytes + size});
    }
    return 0;
}
