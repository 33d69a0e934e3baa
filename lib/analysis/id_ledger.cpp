#include "analysis/id_ledger.hpp"

#include <algorithm>
#include <utility>

#include <hlog/reader.hpp>

#include "model/element.hpp"

namespace hlog::analysis {

void IdExtent::widen(const IdExtent& more) {
    if (more.range) {
        range = Range{std::min(range.value_or(*more.range).first, more.range->first),
                      std::max(range.value_or(*more.range).last, more.range->last)};
        most += more.most;
    }
}

IdLedger::IdLedger(std::map<std::uint64_t, IdExtent> batches, std::filesystem::path scratch,
                   std::size_t memory_bytes, Meter& meter)
    : batches_(std::move(batches)),
      scratch_(std::move(scratch)),
      memory_bytes_(sorting_share(memory_bytes)),
      meter_(meter) {}

void IdLedger::add(const Chunk& chunk, const Field& key) {
    if (batch_ != chunk.batch) {
        end_batch();
        begin_batch(chunk.batch);
    }
    const auto note = [this](std::uint64_t id) {
        in_memory_ ? in_memory_->add(id) : on_disk_->append(Entry{id});
    };
    chunk.for_each_history([&](std::span<const std::byte> history) {
        note(load<std::uint64_t>(&history[key.offset]));
    });
    for_each_id(chunk.empty, note);
}

void IdLedger::begin_batch(std::uint64_t batch) {
    batch_ = batch;
    const IdExtent& ids = batches_.at(batch);
    const Range range = ids.range.value_or(Range{});
    const std::uint64_t words = std::min((range.last - range.first) / 64, ids.most);
    // A growing list briefly takes three times its size.
    if (words <= memory_bytes_ / sizeof(std::uint64_t) / 3) {
        in_memory_.emplace([this](std::uint64_t id) { note_repeat(id); });
    } else {
        on_disk_.emplace(scratch_, Options{.sync_on_close = false});
    }
}

void IdLedger::end_batch() {
    if (in_memory_) {
        in_memory_->finish();
        in_memory_.reset();
    } else if (on_disk_) {
        on_disk_->close();
        on_disk_.reset();
        search_scratch();
        std::filesystem::remove(scratch_);
    }
}

void IdLedger::search_scratch() {
    // The allocator may keep what this sort frees, and an ordered merge still has its own to do.
    const std::size_t memory =
        std::min(memory_bytes_, std::max<std::size_t>(memory_bytes_ / 4, 1 << 20));
    Scan scan = Reader(scratch_).scan({.order = Order::key, .memory_bytes = memory});
    std::optional<std::uint64_t> last;
    while (const Chunk* chunk = scan.next()) {
        for (std::size_t at = 0; at < chunk->data.size(); at += sizeof(Entry)) {
            const auto id = load<std::uint64_t>(&chunk->data[at]);
            if (std::exchange(last, id) == id) {
                return note_repeat(id);
            }
        }
        meter_.advance(0);
    }
}

void IdLedger::note_repeat(std::uint64_t id) {
    repeat_ = repeat_.value_or(RepeatedId{*batch_, id});
}

}  // namespace hlog::analysis
