// Carries an opened log from one process to others.

#include <deque>

#include "io/posix_file.hpp"
#include "model/message.hpp"
#include "read/open/open.hpp"
#include "read/open/source.hpp"

namespace hlog::read {
namespace {

using detail::Source;
using format::Decoder;
using format::Encoder;

constexpr std::uint64_t shared_index_bytes = std::uint64_t{64} << 20;

std::shared_ptr<const io::File> open_file(const std::string& path) {
    return std::make_shared<io::PosixFile>(path, io::PosixFile::Access::read);
}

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

void put(Encoder& out, const Run& run, const Layout& layout) {
    out.u64(run.number).u64(run.footer_offset);
    format::encode(out, run.footer, layout);
    put(out, run.top, layout);
    out.u64(run.last_batch).u64(run.marks.size());
    for (const auto& [writer, mark] : run.marks) {
        out.u64(writer).u64(mark);
    }
}

Run take_run(Decoder& in, const Layout& layout) {
    Run run{in.u64(), in.u64(), format::decode_footer(in, layout), take_entries(in, layout)};
    run.last_batch = in.u64();
    for (std::uint64_t left = in.u64(); left != 0; --left) {
        run.marks.insert({in.u64(), in.u64()});
    }
    return run;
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
        enqueue(run, run.top, 0);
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
    out.u64(0);
}

}  // namespace

Bytes snapshot(const std::string& path, const ReadOptions& options) {
    return with_context(path, [&] {
        const auto source = Source::open(open_file(path), path, options);
        const auto catalog = source->catalog();
        Encoder out;
        out.string(format::encode(source->log.header)).u64(source->log.header.bytes);
        out.u64(catalog->runs.size());
        for (const Run& run : catalog->runs) {
            put(out, run, source->log.layout);
        }
        put_index(out, *source, *catalog);
        for (const Damage& damage : source->damage()) {
            out.string(damage.message).u64(damage.loses_data ? 1 : 0);
        }
        return std::move(out.bytes);
    });
}

Reader open_snapshot(std::span<const std::byte> snapshot, const std::string& path,
                     const ReadOptions& options) {
    return with_context(path, [&] {
        Decoder in(snapshot);
        format::Header header = format::decode_header(in.string());
        header.bytes = in.u64();
        const auto file = open_file(path);
        if (!has_file_id(*file, header.bytes, header.id)) {
            raise(ErrorCode::mismatch, "this rank sees another file under that name than rank 0");
        }
        const auto source = std::make_shared<Source>(file, header, path, options, Check::tails);
        const Layout& layout = source->log.layout;
        Catalog catalog;
        for (std::uint64_t left = in.u64(); left != 0; --left) {
            catalog.runs.push_back(take_run(in, layout));
        }
        Source::Nodes nodes;
        while (const std::uint64_t offset = in.u64()) {
            nodes[offset] = std::make_shared<const Source::Entries>(take_entries(in, layout));
        }
        while (!in.rest().empty()) {
            catalog.damage.push_back({in.text(), in.u64() != 0});
        }
        source->adopt(std::move(catalog), std::move(nodes));
        return Reader(source);
    });
}

}  // namespace hlog::read
