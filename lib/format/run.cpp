#include "format/run.hpp"

#include "format/description.hpp"

namespace hlog::format {
namespace {

constexpr std::uint64_t rollback_flag = 1;
constexpr std::uint64_t locked_flag = 2;
constexpr std::uint64_t ended_flag = 4;
constexpr std::uint64_t ramped_flag = 8;
constexpr std::uint64_t background_flag = 1 << 8;
constexpr std::uint64_t direct_flag = 1 << 9;
constexpr std::uint64_t direct_refused_flag = 1 << 10;

void encode_description(Encoder& out, const RunStart& start, std::uint64_t flags) {
    out.u64(start.ranks).u64(start.threads).u64(static_cast<std::uint64_t>(start.allocator));
    out.u64(start.extent_bytes).u64(start.time).u64(start.first_batch);
    flags |= (start.io != Io::blocking ? background_flag : 0) |
             (start.io == Io::direct ? direct_flag : 0) |
             (start.direct_refused ? direct_refused_flag : 0) | (start.ramped ? ramped_flag : 0);
    out.u64(flags | (start.rollback ? rollback_flag : 0) | (start.locked ? locked_flag : 0));
    encode(out, start.attributes);
}

RunStart decode_description(Decoder& in, std::uint64_t& flags) {
    RunStart start{.ranks = in.u64(), .threads = in.u64()};
    // The allocator is informative, so one that this version does not know is no fault.
    if (const std::uint64_t allocator = in.u64();
        allocator <= static_cast<std::uint64_t>(AllocatorKind::shared_pointer)) {
        start.allocator = static_cast<AllocatorKind>(allocator);
    }
    start.extent_bytes = in.u64();
    start.time = in.u64();
    start.first_batch = in.u64();
    flags = in.u64();
    start.rollback = (flags & rollback_flag) != 0;
    start.ramped = (flags & ramped_flag) != 0;
    start.locked = (flags & locked_flag) != 0;
    start.io = (flags & direct_flag) != 0       ? Io::direct
               : (flags & background_flag) != 0 ? Io::background
                                                : Io::blocking;
    start.direct_refused = (flags & direct_refused_flag) != 0;
    start.attributes = decode_attributes(in);
    require(start.ranks != 0 && start.threads != 0 && start.threads <= UINT32_MAX / start.ranks &&
                start.extent_bytes != 0 && start.extent_bytes <= largest_extent &&
                start.extent_bytes % page_bytes == 0 && !(start.rollback && start.first_batch == 0),
            "it describes an impossible run");
    return start;
}

}  // namespace

void encode(Encoder& out, const RunStart& start) {
    encode_description(out, start, 0);
}

RunStart decode_run_start(Decoder& in) {
    std::uint64_t flags = 0;
    return decode_description(in, flags);
}

void encode(Encoder& out, const Footer& footer, const Layout& layout) {
    out.u64(footer.recovered ? 2 : 1).u64(footer.time).u64(footer.run_start).u64(footer.previous);
    out.u64(footer.resume_batch).u64(footer.root ? entry_bytes(layout) : 0);
    if (footer.root) {
        encode_without_list(out, *footer.root, layout);
    }
    out.u64(footer.torn.size());
    for (const TornBlocks& torn : footer.torn) {
        out.u64(torn.writer).u64(torn.sequences.first).u64(torn.sequences.last);
    }
    encode_description(out, footer.start, footer.ended_batches ? ended_flag : 0);
    if (footer.ended_batches) {
        out.u64(*footer.ended_batches);
    }
}

Footer decode_footer(Decoder& in, const Layout& layout) {
    const std::uint64_t end = in.u64();
    require(end == 1 || end == 2, "it does not say how its run ended");
    Footer footer{end == 2, in.u64(), in.u64(), in.u64(), in.u64()};
    if (Decoder root(in.string()); !root.rest().empty()) {
        footer.root = decode_entry_without_list(root, layout);
    }
    for (std::uint64_t left = in.u64(); left != 0; --left) {
        footer.torn.push_back({in.u64(), {in.u64(), in.u64()}});
    }
    std::uint64_t flags = 0;
    footer.start = decode_description(in, flags);
    if ((flags & ended_flag) != 0 && in.rest().size() >= sizeof(std::uint64_t)) {
        footer.ended_batches = in.u64();
    }
    return footer;
}

}  // namespace hlog::format
