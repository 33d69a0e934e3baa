#include "format/frame.hpp"

#include <algorithm>

#include "format/header.hpp"

namespace hlog::format {

ByteView wrap_frame(FrameHeader& header, const FileId& id, std::span<std::byte> payload) {
    header.payload_bytes = payload.size();
    const std::span frame(payload.data() - header.header_bytes(), header.frame_bytes());
    const std::span padded = frame.subspan(header.header_bytes());
    std::fill(padded.begin() + std::ssize(payload), padded.end(), std::byte{0});
    header.payload_checksum = checksum(padded);

    const WriterProgress& progress = header.progress;
    Encoder out;
    out.bytes.reserve(header.header_bytes());
    out.u64(0).u64(0).u32(static_cast<std::uint32_t>(header.header_bytes()));
    out.u16(static_cast<std::uint16_t>(header.kind)).u16(header.required ? 1 : 0).raw(id);
    out.u64(header.offset).u64(header.payload_bytes).u64(header.payload_checksum).u64(header.run);
    out.u64(progress.writer).u64(progress.sequence).u64(progress.synced).u64(progress.open_batch);
    out.raw(header.fields);
    seal(out.bytes, frame_magic);
    std::copy(out.bytes.begin(), out.bytes.end(), frame.begin());
    return frame;
}

Bytes make_frame(FrameHeader header, const FileId& id, ByteView payload) {
    Bytes frame(pad(header.header_bytes() + payload.size()));
    const std::span place = std::span(frame).subspan(header.header_bytes(), payload.size());
    std::copy(payload.begin(), payload.end(), place.begin());
    wrap_frame(header, id, place);
    return frame;
}

std::optional<std::size_t> declared_frame_header_bytes(ByteView start) {
    if (start.size() < common_header_bytes || !starts_with(start, frame_magic)) {
        return std::nullopt;
    }
    const std::size_t bytes = Decoder(start.subspan(seal_bytes)).u32();
    return bytes >= common_header_bytes && bytes <= 65536 ? std::optional(bytes) : std::nullopt;
}

std::optional<FrameHeader> decode_frame_header(ByteView bytes, const FileId& id,
                                               std::uint64_t offset) {
    if (declared_frame_header_bytes(bytes) != bytes.size() || !is_sealed(bytes, frame_magic)) {
        return std::nullopt;
    }
    Decoder in(bytes.subspan(seal_bytes + 4));
    FrameHeader header{.kind = static_cast<Kind>(in.u16()), .required = (in.u16() & 1) != 0};
    const FileId found_id = decode_file_id(in);
    header.offset = in.u64();
    header.payload_bytes = in.u64();
    header.payload_checksum = in.u64();
    header.run = in.u64();
    header.progress = {in.u64(), in.u64(), in.u64(), in.u64()};
    if (found_id != id || (header.offset != 0 && header.offset != offset) ||
        header.payload_bytes > largest_payload) {
        return std::nullopt;
    }
    header.fields.assign(in.rest().begin(), in.rest().end());
    return header;
}

}  // namespace hlog::format
