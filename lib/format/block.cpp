#include "format/block.hpp"

#include <algorithm>

#include <boost/endian/conversion.hpp>

#include "model/id_set.hpp"
#include "model/message.hpp"

namespace hlog::format {

void encode_lengths(Encoder& out, std::span<const std::uint32_t> lengths) {
    for (auto at = lengths.begin(); at != lengths.end();) {
        const auto end =
            std::find_if(at, lengths.end(), [length = *at](auto other) { return other != length; });
        out.varint(*at).varint(static_cast<std::uint64_t>(end - at));
        at = end;
    }
}

void decode_lengths(Decoder& in, std::uint64_t histories, std::uint64_t records,
                    std::uint64_t least_length, std::vector<std::uint32_t>& lengths) {
    while (histories != 0) {
        const std::uint64_t length = in.varint();
        const std::uint64_t repeat = in.varint();
        require(length >= least_length && length <= records && repeat != 0 && repeat <= histories &&
                    length * repeat <= records,
                "its histories' lengths do not fit its counts");
        lengths.insert(lengths.end(), repeat, static_cast<std::uint32_t>(length));
        histories -= repeat;
        records -= length * repeat;
    }
    require(records == 0, "its histories' lengths do not fit its counts");
}

void encode_id_runs(Encoder& out, std::span<const IdRun> runs) {
    std::uint64_t last = 0;
    for (const IdRun& run : runs) {
        out.varint(run.first - last).varint(run.count);
        if (run.count > 1) {
            out.varint(run.stride);
        }
        last = last_id(run);
    }
}

void decode_id_runs(Decoder& in, std::uint64_t count, std::vector<IdRun>& runs) {
    for (std::uint64_t last = 0, left = count; left != 0; left -= runs.back().count) {
        IdRun run;
        const std::uint64_t gap = in.varint();
        run.count = in.varint();
        run.stride = run.count > 1 ? in.varint() : 0;
        std::uint64_t reach = 0;
        require(run.count != 0 && run.count <= left &&
                    !__builtin_add_overflow(last, gap, &run.first) &&
                    !__builtin_mul_overflow(run.count - 1, run.stride, &reach) &&
                    !__builtin_add_overflow(run.first, reach, &last),
                "its empty histories do not fit its counts");
        runs.push_back(run);
    }
}

std::size_t block_header_bytes(const Layout& layout) {
    return round_up(common_header_bytes + 32 + summary_bytes(layout), 64);
}

Bytes encode(const BlockFields& fields, const Layout& layout) {
    const std::size_t bytes = block_header_bytes(layout) - common_header_bytes;
    Encoder out;
    out.bytes.reserve(bytes);
    out.u64(fields.part).u64(fields.next).u64(fields.total_bytes);
    out.u32(0).u32(static_cast<std::uint32_t>(fields.codec));  // The record type is 0.
    encode(out, fields.summary, layout);
    out.bytes.resize(bytes);
    return std::move(out.bytes);
}

BlockFields decode_block_fields(const FrameHeader& header, const Layout& layout) {
    Decoder in(header.fields);
    BlockFields fields{in.u64(), in.u64(), in.u64()};
    const auto known = [&in](const char* what, std::uint32_t highest) {
        const std::uint32_t number = in.u32();
        if (number > highest) {
            raise(ErrorCode::unsupported, "a block has the unknown ", what, " ", number,
                  "; upgrade hlog");
        }
        return number;
    };
    known("record type", 0);
    const bool has_sections = !layout.others.empty();
    const Codec highest = layout.compressed && !has_sections ? Codec::rows : Codec::raw;
    fields.codec = static_cast<Codec>(known("codec", static_cast<std::uint32_t>(highest)));
    fields.summary = decode_summary(in, layout);
    check_block({true, 0, fields.total_bytes, fields.summary}, layout);
    require(fields.codec != Codec::raw || has_sections ||
                fields.summary.records * layout.record_bytes <= fields.total_bytes,
            "it declares sizes past the limits");
    require(fields.summary.first == BlockId{header.progress.writer, header.progress.sequence},
            "its summary is that of another block");
    return fields;
}

void encode(Encoder& out, const Trailer& trailer) {
    encode_lengths(out, trailer.lengths);
    encode_id_runs(out, trailer.empty);
}

void decode_trailer(ByteView bytes, const Summary& summary, Trailer& trailer) {
    trailer.lengths.clear();
    trailer.empty.clear();
    Decoder in(bytes);
    if (summary.records != summary.histories_with_records()) {
        decode_lengths(in, summary.histories_with_records(), summary.records, 1, trailer.lengths);
    }
    decode_id_runs(in, summary.empty, trailer.empty);
    require(in.rest().empty(), "its payload is longer than its counts allow");
}

void swap_if_big_endian(std::span<std::byte> records, const Layout& layout) {
    if (boost::endian::order::native == boost::endian::order::little) {
        return;
    }
    for_each_leaf(layout.schema.fields(), 0, [&](const Field& field, std::size_t offset) {
        const std::size_t count = field.type == Type::text ? 0 : field.elements();
        for (std::size_t at = offset; at < records.size(); at += layout.record_bytes) {
            for (std::size_t i = 0; i < count; ++i) {
                std::byte* element = &records[at + i * field.size];
                std::reverse(element, element + field.size);
            }
        }
    });
}

}  // namespace hlog::format
