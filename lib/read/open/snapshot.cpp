#include "read/open/snapshot.hpp"

#include <deque>

namespace hlog::read {
namespace {

using detail::Source;
using format::Decoder;
using format::Encoder;

constexpr std::uint64_t shared_index_bytes = std::uint64_t{64} << 20;

void put(Encoder& out, const Source::Entries& entries, const Layout& layout) {
    out.u64(entries.size());
    for (const format::Entry& entry : entries) {
        format::encode(out, entry, layout);
    }
}

Source::Entries take_entries(Decoder& in, const Layout& layout) {
    Source::Entries entries(in.u64());
    for (format::Entry& entry : entries) {
        entry = format::decode_entry(in, layout);
    }
    return entries;
}

/// Writes index frames from the top down, as many as fit.
void put_index(Encoder& out, Source& source, const Catalog& catalog) {
    struct Pending {
        const Run* run;
        format::Entry entry;
        std::size_t depth;
    };
    std::deque<Pending> queue;
    std::uint64_t bytes = 0;
    const auto enqueue = [&](const Run& run, const Source::Entries& entries, std::size_t depth) {
        for (const format::Entry& entry : entries) {
            if (!entry.is_block && (bytes += entry.bytes) <= shared_index_bytes) {
                queue.push_back({&run, entry, depth});
            }
        }
    };
    for (const Run& run : catalog.runs) {
        if (!run.is_open()) {
            enqueue(run, run.top, 0);
        }
    }
    for (; !queue.empty(); queue.pop_front()) {
        const auto& [run, entry, depth] = queue.front();
        const auto children = source.children(*run, entry, depth);
        // A damaged frame is not passed on: each process must read it, to correct its own counts.
        if (!source.has_dropped(*run, entry)) {
            put(out.u64(entry.offset), *children, source.log.layout);
            enqueue(*run, *children, depth + 1);
        }
    }
}

}  // namespace

void put_blocks(Encoder& out, const Run& run, const Layout& layout) {
    put(out, run.top, layout);
    out.u64(run.bundles.size());
    for (const auto& [offset, list] : run.bundles) {
        out.u64(offset).string(list);
    }
    out.u64(run.marks.size());
    for (const auto& [writer, mark] : run.marks) {
        out.varint(writer).varint(mark);
    }
}

void take_blocks(Decoder& in, Run& run, const Layout& layout) {
    for (format::Entry& entry : take_entries(in, layout)) {
        run.top.push_back(std::move(entry));
    }
    for (std::uint64_t left = in.u64(); left != 0; --left) {
        Bytes& list = run.bundles[in.u64()];
        const format::ByteView sent = in.string();
        list.assign(sent.begin(), sent.end());
    }
    for (std::uint64_t left = in.u64(); left != 0; --left) {
        run.marks.insert({in.varint(), in.varint()});
    }
}

Bytes snapshot(Source& source, bool with_index) {
    const auto catalog = source.catalog();
    Encoder out;
    out.u64(catalog->generation).u64(catalog->frames_end).u64(catalog->runs.size());
    for (const Run& run : catalog->runs) {
        Encoder footer;
        format::encode(footer, run.footer, source.log.layout);
        out.u64(run.number).u64(run.footer_offset).string(footer.bytes).u64(run.last_batch);
        put_blocks(out, run, source.log.layout);
    }
    if (with_index) {
        put_index(out, source, *catalog);
    }
    out.u64(0);
    for (const Damage& damage : source.damage()) {
        out.string(damage.message).u64(damage.loses_data ? 1 : 0);
    }
    return std::move(out.bytes);
}

void adopt_snapshot(format::ByteView snapshot, Source& source) {
    const Layout& layout = source.log.layout;
    Decoder in(snapshot);
    Catalog catalog{.generation = in.u64(), .frames_end = in.u64()};
    catalog.runs.resize(in.u64());
    for (Run& run : catalog.runs) {
        run = {in.u64(), in.u64()};
        Decoder footer(in.string());
        run.footer = format::decode_footer(footer, layout);
        run.last_batch = in.u64();
        take_blocks(in, run, layout);
    }
    Source::Nodes nodes;
    while (const std::uint64_t offset = in.u64()) {
        nodes[offset] = std::make_shared<const Source::Entries>(take_entries(in, layout));
    }
    while (!in.rest().empty()) {
        catalog.damage.push_back({in.text(), in.u64() != 0});
    }
    source.adopt(std::move(catalog), std::move(nodes));
}

}  // namespace hlog::read
