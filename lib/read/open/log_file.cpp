#include "read/open/log_file.hpp"

#include <algorithm>
#include <bit>

#include "format/index.hpp"
#include "model/message.hpp"
#include "read/open/damage.hpp"

namespace hlog::read {
namespace {

using format::Kind;
using format::require;

Bytes sealed_header_at(const io::File& file, std::uint64_t offset) {
    const auto size =
        format::declared_header_bytes(read_bytes(file, offset, format::header_prefix_bytes));
    if (!size || (offset != 0 && offset != *size) || offset + *size > file.size()) {
        return {};
    }
    Bytes bytes = read_bytes(file, offset, *size);
    return format::is_sealed(bytes, format::header_magic) ? std::move(bytes) : Bytes();
}

/// Whether `parent` adds up to `sum`. Strides may differ, as any true one will do.
bool agrees(const format::Summary& parent, format::Summary sum) {
    const bool same_range = sum.ids.min == parent.ids.min && sum.ids.max == parent.ids.max;
    sum.ids = parent.ids;
    sum.regular = parent.regular;
    return same_range && sum == parent;
}

/// Memory for a payload and its padding: the caller's `room` if they fit, or else `storage`.
std::byte* memory_for(std::uint64_t payload_bytes, std::span<std::byte> room, Buffer& storage) {
    if (payload_bytes + format::page_bytes <= room.size()) {
        return room.data();
    }
    storage.reserve(format::pad(payload_bytes + format::page_bytes));
    return storage.data();
}

/// Sets the records of `out` from `stored`, and returns what follows them.
format::ByteView decode_records(const codec::Payload& stored, std::uint64_t rows,
                                const Layout& layout, Block& out) {
    out.stored = stored;
    std::span raw = stored.bytes;
    if (stored.codec != format::Codec::raw) {
        const std::uint64_t bytes = codec::decoded_bytes(stored.bytes, rows, layout);
        raw = {memory_for(bytes, out.room, out.storage), bytes};
        codec::decode_payload(stored, rows, layout, out.wanted, raw);
    }
    require(rows * layout.record_bytes <= raw.size(), "it declares sizes past the limits");
    out.records = raw.first(rows * layout.record_bytes);
    format::swap_if_big_endian(out.records, layout);
    return raw.subspan(out.records.size());
}

}  // namespace

const std::optional<format::Slot>& current(const Slots& slots) {
    return slots[!slots[0] || (slots[1] && slots[1]->generation > slots[0]->generation) ? 1 : 0];
}

format::Header read_header(const io::File& file, std::vector<Damage>& damage) {
    std::optional<std::string> unparsed;
    const std::uint64_t end = std::min(file.size(), format::largest_header + 1);
    for (std::uint64_t at = 0; at < end; at += format::page_bytes) {
        const Bytes copy = sealed_header_at(file, at);
        if (copy.empty()) {
            continue;
        }
        std::optional<format::Header> header;
        unparsed = damage_in([&] {
            header = with_context("its header", [&] { return format::decode_header(copy); });
        });
        if (!header) {
            continue;
        }
        if (at != 0) {
            damage.push_back({"the first copy of the header is damaged", false});
        } else if (read_bytes(file, copy.size(), copy.size()) != copy) {
            damage.push_back({"the second copy of the header is damaged", false});
        }
        return std::move(*header);
    }
    const Bytes prefix = read_bytes(file, 0, format::header_prefix_bytes);
    if (!format::starts_with(prefix, format::header_magic)) {
        raise(ErrorCode::not_a_log, "it is not an hlog file",
              prefix.empty() ? ": it is empty" : "");
    }
    if (prefix.size() == format::header_prefix_bytes) {
        format::check_version(prefix);
    }
    raise(ErrorCode::damaged,
          unparsed.value_or("both copies of its header are damaged or cut off, so nothing can be "
                            "read; restore the file from a copy"));
}

bool has_file_id(const io::File& file, std::uint64_t header_bytes, const format::FileId& id) {
    const auto shows_id = [&](std::uint64_t offset) {
        const Bytes prefix = read_bytes(file, offset, format::header_prefix_bytes);
        return prefix.size() == format::header_prefix_bytes &&
               format::declared_file_id(prefix) == id;
    };
    return shows_id(0) || shows_id(header_bytes);
}

LogFile::LogFile(std::shared_ptr<const io::File> opened, format::Header found)
    : file(std::move(opened)),
      header(std::move(found)),
      layout(header.tables, header.compression != Compression::none),
      frames(*file, header.id) {}

Slots LogFile::slots() const {
    const auto read_slots = [this] {
        Slots slots;
        for (std::size_t i = 0; i < slots.size(); ++i) {
            // A read that overlaps a live writer's commit may see half of each version.
            for (int attempt = 0; attempt < 3 && !slots[i]; ++attempt) {
                slots[i] = format::decode_slot(
                    read_bytes(*file, format::slot_offset(header.bytes, i), format::slot_bytes),
                    header.id);
            }
        }
        return slots;
    };
    const Slots slots = read_slots();
    if (const auto& slot = current(slots); slot && slot->closed && slots[0] && slots[1]) {
        return slots;
    }
    return forget_stale_pages() ? read_slots() : slots;
}

bool LogFile::forget_stale_pages() const {
    const bool remote = file->file_system().is_remote();
    if (remote) {
        file->evict();
    }
    return remote;
}

format::FrameHeader LogFile::expect(std::uint64_t offset, Kind kind, std::uint64_t run) const {
    require(offset >= format::first_frame_offset(header.bytes), "no frame can start there");
    format::FrameHeader found = frames.expect(offset, kind);
    require(found.run == run && run < format::most_runs, "it belongs to another run");
    return found;
}

format::RunStart LogFile::run_start(std::uint64_t offset, std::uint64_t run) const {
    const Bytes payload = frames.payload(offset, expect(offset, Kind::run_start, run));
    format::Decoder in(payload);
    return format::decode_run_start(in);
}

format::Footer LogFile::footer(std::uint64_t offset, std::uint64_t run) const {
    const Bytes payload = frames.payload(offset, expect(offset, Kind::footer, run));
    format::Decoder in(payload);
    format::Footer found = format::decode_footer(in, layout);
    require(found.previous < found.run_start && found.run_start < offset,
            "it points to frames that come after it");
    require(run != 0 || found.previous == 0, "it points to a run before the first");
    return found;
}

std::vector<format::Entry> LogFile::node(const format::Entry& entry, std::uint64_t run) const {
    const format::FrameHeader found = expect(entry.offset, Kind::index, run);
    require(found.payload_bytes == entry.bytes, "its size is wrong");
    std::vector<format::Entry> entries =
        format::decode_index(found.fields, frames.payload(entry.offset, found), layout);
    require(agrees(entry.summary, format::summarize(entries)), "it differs from its summary");
    return entries;
}

codec::Payload LogFile::payload(const format::Entry& entry, std::uint64_t run, bool checksums,
                                Block& out) const {
    codec::Payload stored;
    std::uint64_t filled = 0;
    std::uint64_t offset = entry.offset;
    for (std::uint64_t part = 0; part == 0 || offset != 0; ++part) {
        const format::FrameHeader found = expect(offset, Kind::block, run);
        format::BlockFields fields = format::decode_block_fields(found, layout);
        if (!layout.others.empty()) {
            out.summary = fields.summary;
            if (entry.summary.others.empty()) {
                fields.summary = out.summary.of_table(entry.summary.table);
            }
        }
        if (entry.summary.extremes.empty()) {
            fields.summary.extremes.clear();
        }
        require(fields.part == part && fields.total_bytes == entry.bytes &&
                    fields.summary == entry.summary && (part == 0 || fields.codec == stored.codec),
                "it differs from its summary");
        require(found.payload_bytes <= entry.bytes - filled &&
                    (found.payload_bytes != 0 || (part == 0 && fields.next == 0)),
                "its parts do not add up");
        const bool raw = fields.codec == format::Codec::raw;
        if (part == 0) {
            const bool in_place = raw && layout.others.empty();
            const std::span room = in_place ? out.room : std::span<std::byte>();
            Buffer& storage = in_place ? out.storage : out.compressed;
            require(
                entry.bytes < std::max(room.size(), storage.size()) || entry.bytes <= file->size(),
                "the file ends inside it");
            stored = {fields.codec, {memory_for(entry.bytes, room, storage), entry.bytes}};
        }
        frames.read_payload(offset, found, stored.bytes.data() + filled, checksums);
        const bool as_stored = raw && part == 0 && std::endian::native == std::endian::little;
        out.offset = as_stored ? offset + found.header_bytes() : 0;
        filled += found.payload_bytes;
        offset = fields.next;
    }
    require(filled == entry.bytes, "its parts do not add up");
    return stored;
}

void LogFile::block(const format::Entry& entry, std::uint64_t run, bool checksums,
                    Block& out) const {
    const codec::Payload stored = payload(entry, run, checksums, out);
    if (layout.others.empty()) {
        format::decode_trailer(decode_records(stored, entry.summary.records, layout, out),
                               entry.summary, out.trailer);
        return;
    }
    format::decode_sections(stored.bytes, out.summary, layout, out.sections);
    section(out, entry.summary.table, out);
    const bool as_stored = out.offset != 0 && out.stored.codec == format::Codec::raw;
    out.offset = as_stored ? out.offset + (out.records.data() - stored.bytes.data()) : 0;
    out.others.resize(out.also.any() ? layout.log_tables : 0);
    for (std::size_t table = 0; table < out.others.size(); ++table) {
        if (out.also[table] && table != entry.summary.table) {
            section(out, table, out.others[table]);
        }
    }
}

void LogFile::section(const Block& read, std::size_t table, Block& out) const {
    const format::Summary summary = read.summary.of_table(table);
    const format::Section& found = read.sections.tables[table];
    format::decode_section_trailer(
        decode_records({found.codec, found.bytes}, summary.records, layout.table(table), out),
        summary, read.sections, out.trailer);
}

}  // namespace hlog::read
