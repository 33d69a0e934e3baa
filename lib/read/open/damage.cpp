#include "read/open/damage.hpp"

#include "model/message.hpp"

namespace hlog::read {

BlockInfo describe_block(const Run& run, const format::Entry& entry, const Layout& layout) {
    const format::Summary& summary = entry.summary;
    BlockInfo info{.run = run.number,
                   .rank = run.rank_of(summary.first.writer),
                   .thread = summary.first.writer % run.footer.start.threads,
                   .sequence = summary.first.sequence,
                   .batch = summary.batch_min,
                   .offset = entry.offset,
                   .bytes = entry.bytes,
                   .records = summary.records,
                   .histories = summary.histories,
                   .bounds = to_bounds(layout.table(summary.table), summary.extremes)};
    if (!summary.ids.empty()) {
        info.ids = Range{summary.ids.min, summary.ids.max};
    }
    return info;
}

std::string writer_name(const Run& run, std::uint64_t writer) {
    const std::uint64_t threads = run.footer.start.threads;
    return message("rank ", run.rank_of(writer),
                   threads > 1 ? message(", thread ", writer % threads) : "", " in run ",
                   run.number);
}

Damage lost_block(const Run& run, const format::Entry& entry, const Layout& layout,
                  const std::string& problem) {
    BlockInfo info = describe_block(run, entry, layout);
    std::string text = message(
        "block ", info.sequence, " of ", writer_name(run, entry.summary.first.writer),
        ", at offset ", info.offset, ", is lost: ", problem, ". It held ",
        layout.others.empty() ? message(info.records, " records of ") : "", info.histories,
        " histories in batch ", info.batch,
        info.ids ? message(", with IDs from ", info.ids->first, " to ", info.ids->last) : "");
    return {std::move(text), true, std::move(info)};
}

void raise_damage(const Damage& damage) {
    raise(ErrorCode::damaged, damage.message,
          ". Read what is intact with OnDamage::skip, or copy it with 'hlogtool merge --salvage'");
}

}  // namespace hlog::read
