#include "format/sections.hpp"

#include <algorithm>

#include "model/id_set.hpp"
#include "model/message.hpp"

namespace hlog::format {

void encode_directory(Encoder& out, const Sections& sections) {
    out.u64(sections.listed);
    for (const Section& section : sections.tables) {
        out.u32(static_cast<std::uint32_t>(section.codec));
        out.u32(static_cast<std::uint32_t>(section.bytes.size()));
    }
}

void decode_sections(std::span<std::byte> payload, const Summary& summary, const Layout& layout,
                     Sections& sections) {
    Decoder in(payload);
    sections.listed = in.u64();
    require(sections.listed <= std::min(summary.histories, most_listed_histories) &&
                (!layout.keyed || sections.listed == summary.histories - summary.unnamed),
            "its list of histories does not fit its counts");
    Decoder directory(in.raw(2 * sizeof(std::uint32_t) * layout.log_tables));
    sections.tables.resize(layout.log_tables);
    for (Section& section : sections.tables) {
        section.codec = static_cast<Codec>(directory.u32());
        if (section.codec > (layout.compressed ? Codec::rows : Codec::raw)) {
            raise(ErrorCode::unsupported, "a block has the unknown codec ",
                  static_cast<std::uint32_t>(section.codec), "; upgrade hlog");
        }
        const ByteView bytes = in.raw(directory.u32());
        section.bytes = payload.subspan(bytes.data() - payload.data(), bytes.size());
    }
    sections.ids.clear();
    decode_id_runs(in, layout.keyed ? sections.listed : 0, sections.ids);
    require(in.rest().empty(), "its payload is longer than its counts allow");
}

void decode_section_trailer(ByteView bytes, const Summary& summary, const Sections& sections,
                            Trailer& trailer) {
    std::vector<std::uint32_t>& all = trailer.all_lengths;
    all.clear();
    Decoder in(bytes);
    decode_lengths(in, sections.listed, summary.records, 0, all);
    require(in.rest().empty(), "its payload is longer than its counts allow");

    trailer.lengths = all;
    std::erase(trailer.lengths, 0);
    require(trailer.lengths.size() == summary.histories_with_records(),
            "its histories' lengths do not fit its counts");
    if (trailer.lengths.size() == summary.records) {
        trailer.lengths.clear();
    }
    trailer.empty.clear();
    auto length = all.begin();
    for (const IdRun& run : sections.ids) {
        for (std::uint64_t i = 0; i < run.count && summary.empty != 0; ++i) {
            if (*length++ == 0) {
                push_id(trailer.empty, run.first + i * run.stride);
            }
        }
    }
}

}  // namespace hlog::format
