#include "read/query/block_ids.hpp"

namespace hlog::read {

void list_ids(const Block& block, const Layout& layout, std::vector<IdRun>& runs) {
    runs.clear();
    auto empty = block.trailer.empty.begin();
    // Taken in order, histories with records and those without mostly join into long runs.
    const auto take_empty_up_to = [&](std::uint64_t id) {
        for (; empty != block.trailer.empty.end() && empty->first <= id; ++empty) {
            push_run(runs, *empty);
        }
    };
    const Chunk chunk{0, block.records.size() / layout.record_bytes, block.records,
                      block.trailer.lengths};
    chunk.for_each_history([&](std::span<const std::byte> history) {
        const std::uint64_t id = layout.id(history.data());
        take_empty_up_to(id);
        push_id(runs, id);
    });
    take_empty_up_to(UINT64_MAX);
}

void put_run(format::Encoder& out, std::uint64_t batch, const IdRun& run) {
    out.varint(batch).varint(run.first).varint(run.count);
    if (run.count > 1) {
        out.varint(run.stride);
    }
}

std::pair<std::uint64_t, IdRun> take_run(format::Decoder& in) {
    const std::uint64_t batch = in.varint();
    const std::uint64_t first = in.varint();
    const std::uint64_t count = in.varint();
    return {batch, {first, count > 1 ? in.varint() : 0, count}};
}

}  // namespace hlog::read
