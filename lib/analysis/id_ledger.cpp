#include "analysis/id_ledger.hpp"

#include <cstring>

#include <hlog/reader.hpp>

namespace hlog::analysis {

IdLedger::IdLedger(const std::filesystem::path& scratch)
    : path_(scratch), writer_(scratch, {.sync_on_close = false}) {}

void IdLedger::add(const Chunk& chunk, const Field& key, std::size_t input) {
    if (chunk.batch != writer_.batch()) {
        writer_.set_batch(chunk.batch);
    }
    const auto note = [&](std::uint64_t id) {
        writer_.append(Entry{id, static_cast<std::uint32_t>(input)});
    };
    chunk.for_each_history(
        [&](std::span<const std::byte> history) { note(id_of(history.data(), key)); });
    for_each_id(chunk.empty, note);
}

std::optional<Repeat> IdLedger::find_repeat(std::size_t memory_bytes, Meter& meter) {
    writer_.close();
    const Reader reader(path_);
    const std::size_t entry_bytes = reader.schema().record_bytes();
    Scan scan = reader.scan({.order = Order::key, .memory_bytes = sorting_share(memory_bytes)});
    std::optional<std::uint64_t> last_batch;
    Entry last{};
    while (const Chunk* chunk = scan.next()) {
        for (std::size_t at = 0; at < chunk->data.size(); at += entry_bytes) {
            Entry entry{};
            std::memcpy(&entry.id, &chunk->data[at], sizeof entry.id);
            std::memcpy(&entry.input, &chunk->data[at + sizeof entry.id], sizeof entry.input);
            if (entry.id == last.id && last_batch == chunk->batch) {
                return Repeat{chunk->batch, entry.id, last.input, entry.input};
            }
            last = entry;
            last_batch = chunk->batch;
        }
        meter.advance(0);
    }
    return std::nullopt;
}

}  // namespace hlog::analysis
