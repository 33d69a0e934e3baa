#include "write/frame_writer.hpp"

#include <algorithm>

namespace hlog::write {

void FrameWriter::put(std::uint64_t offset, format::ByteView frame) {
    if (target_.queue != nullptr) {
        target_.queue->write(offset, frame);
    } else if (target_.file != nullptr) {
        target_.file->write(offset, frame);
    }
}

format::Entry FrameWriter::write_block(SealedBlock block, const format::WriterProgress& progress) {
    const Layout& layout = *target_.layout;
    const std::size_t header_bytes = format::block_header_bytes(layout);
    format::BlockFields fields{.total_bytes = block.payload.size(),
                               .summary = std::move(block.summary),
                               .codec = block.codec};
    make_room(header_bytes + 1);
    const std::uint64_t first_offset = end().value_or(0);
    // Each part's header overwrites the end of the part before, which `put` is done with by then.
    for (std::span rest = block.payload; fields.part == 0 || !rest.empty(); ++fields.part) {
        const std::uint64_t offset = end().value_or(0);
        const std::span part =
            rest.first(std::min<std::uint64_t>(rest.size(), room() - header_bytes));
        next_ += format::pad(header_bytes + part.size());
        rest = rest.subspan(part.size());
        if (!rest.empty()) {
            make_room(header_bytes + 1);
        }
        fields.next = rest.empty() ? 0 : next_;
        format::FrameHeader header{.kind = format::Kind::block,
                                   .offset = offset,
                                   .run = target_.run,
                                   .progress = progress,
                                   .fields = format::encode(fields, layout)};
        put(offset, format::wrap_frame(header, target_.id, part));
    }
    return {true, first_offset, fields.total_bytes, std::move(fields.summary),
            std::move(block.id_list)};
}

std::uint64_t FrameWriter::write(format::FrameHeader header, format::ByteView payload) {
    const std::uint64_t bytes = format::pad(header.header_bytes() + payload.size());
    header.run = target_.run;
    make_room(bytes);
    header.offset = end().value_or(0);
    next_ += bytes;
    put(header.offset, format::make_frame(header, target_.id, payload));
    return header.offset;
}

}  // namespace hlog::write
