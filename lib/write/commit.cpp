#include "write/commit.hpp"

#include <algorithm>

namespace hlog::write {
namespace {

Bytes run_start_frame(const Target& target, const RunLedger& ledger) {
    format::Encoder payload;
    format::encode(payload, ledger.footer.start);
    return format::make_frame(
        {.kind = format::Kind::run_start, .offset = ledger.footer.run_start, .run = target.run},
        target.id, payload.bytes);
}

format::Slot open_slot(const Target& target, const RunLedger& ledger) {
    return {.run = target.run,
            .run_start = ledger.footer.run_start,
            .footer = ledger.footer.previous,
            .committed_bytes = ledger.footer.run_start + run_start_bytes(ledger)};
}

void commit(const Target& target, RunLedger& ledger, format::Slot slot, bool sync) {
    if (sync) {
        target.file->sync();
    }
    slot.generation = ++ledger.generation;
    target.file->write(format::slot_offset(ledger.header_bytes, slot.generation),
                       format::encode(slot, target.id));
    if (sync) {
        target.file->sync();
    }
}

}  // namespace

std::uint64_t run_start_bytes(const RunLedger& ledger) {
    return run_start_frame({}, ledger).size();
}

void commit_start(const Target& target, RunLedger& ledger, bool sync) {
    target.file->write(ledger.footer.run_start, run_start_frame(target, ledger));
    commit(target, ledger, open_slot(target, ledger), sync);
}

void commit_end(const Target& target, RunLedger& ledger, std::uint64_t offset, bool sync) {
    format::Encoder payload;
    format::encode(payload, ledger.footer, *target.layout);
    FrameWriter out(target, offset);
    out.write({.kind = format::Kind::footer}, payload.bytes);
    const std::uint64_t end = out.end().value();
    if (target.file->size() > end) {
        target.file->truncate(end);
    }
    commit(target, ledger,
           {.closed = true,
            .run = target.run,
            .run_start = ledger.footer.run_start,
            .footer = offset,
            .committed_bytes = end},
           sync);
}

void write_preamble(const Target& target, RunLedger& ledger, const Bytes& header) {
    format::Encoder out;
    out.raw(header).raw(header);
    format::Slot slot = open_slot(target, ledger);
    for (slot.generation = 0; slot.generation < 2; ++slot.generation) {
        out.raw(format::encode(slot, target.id));
        out.bytes.resize(format::pad(out.bytes.size()));
    }
    ledger.generation = 1;
    target.file->write(0, out.raw(run_start_frame(target, ledger)).bytes);
}

}  // namespace hlog::write
