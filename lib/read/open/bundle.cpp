#include "read/open/bundle.hpp"

#include "read/open/damage.hpp"

// A list gives each block's writer, sequence number and page as varints, each XORed with that of
// the block before, which mostly leaves only low bits.

namespace hlog::read {

void add_bundle(std::span<const format::Entry> blocks, const Layout& layout, Run& run) {
    format::Entry bundle{false, blocks.front().offset, blocks.size() * format::entry_bytes(layout)};
    // Counts that overflow in a sum are left for the queries to refuse.
    if (blocks.size() == 1 || damage_in([&] { bundle.summary = format::summarize(blocks); })) {
        run.top.insert(run.top.end(), blocks.begin(), blocks.end());
        return;
    }
    format::Encoder out;
    BundledBlock before;
    for (const format::Entry& block : blocks) {
        const format::BlockId id = block.summary.first;
        out.varint(id.writer ^ before.id.writer).varint(id.sequence ^ before.id.sequence);
        out.varint((block.offset ^ before.offset) / format::page_bytes);
        before = {id, block.offset};
    }
    run.bundles[bundle.offset] = std::move(out.bytes);
    run.top.push_back(std::move(bundle));
}

std::vector<BundledBlock> blocks_of(const format::Entry& bundle, const Run& run) {
    std::vector<BundledBlock> blocks;
    BundledBlock block;
    for (format::Decoder in(run.bundles.at(bundle.offset)); !in.rest().empty();) {
        block.id.writer ^= in.varint();
        block.id.sequence ^= in.varint();
        block.offset ^= in.varint() * format::page_bytes;
        blocks.push_back(block);
    }
    return blocks;
}

format::Entry read_entry(const BundledBlock& block, const LogFile& log) {
    format::BlockFields fields = format::decode_block_fields(
        log.frames.expect(block.offset, format::Kind::block), log.layout);
    format::require(fields.summary.first == block.id, "another block has taken its place");
    return {true, block.offset, fields.total_bytes, std::move(fields.summary)};
}

}  // namespace hlog::read
