// Any bytes under valid checksums must give results or `hlog::Error`; and what `verify` passes
// must read the same in every way.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include <hlog/reader.hpp>

#include "fuzz/pages.hpp"
#include "support/sim/job.hpp"

namespace hlog::test {
namespace {

void require(bool holds, const char* otherwise) {
    if (!holds) {
        std::fprintf(stderr, "%s\n", otherwise);
        std::abort();
    }
}

/// Touches all that a scan hands out, and returns the number of records.
std::uint64_t drain(const Reader& reader, const Query& query) {
    std::uint64_t records = 0;
    Scan scan = reader.scan(query);
    while (const Chunk* chunk = scan.next()) {
        require(chunk->data.size() == chunk->records * reader.schema().record_bytes(),
                "a chunk's size is not that of its records");
        chunk->for_each_history([](std::span<const std::byte> history) {
            [[maybe_unused]] volatile const std::byte last = history.back();
        });
        records += chunk->records;
    }
    return records;
}

/// The same for a walk, in all tables.
std::uint64_t drain_walk(const Reader& reader, const Query& query) {
    const TableSchemas tables = reader.tables();
    std::uint64_t records = 0;
    HistoryWalk walk = reader.histories(query);
    while (const WholeHistory* history = walk.next()) {
        for (const TableSchema& table : tables) {
            records += history->count(table.name);
        }
        for (const std::span<const std::byte> rows : history->rows) {
            [[maybe_unused]] volatile const std::byte last =
                rows.empty() ? std::byte() : rows.back();
        }
        walk.skip_unnamed();
    }
    return records;
}

/// Returns the number of records.
std::uint64_t exercise_table(const Reader& reader, bool intact) {
    const std::uint64_t all = drain(reader, {.empty_histories = true});
    const auto agrees = [&](std::uint64_t records, const char* otherwise) {
        require(!intact || records == all, otherwise);
    };
    (void)reader.attributes();
    (void)reader.runs();
    (void)reader.bounds();
    agrees(reader.count().records, "the count differs from a scan");
    agrees(drain(reader, {.order = Order::batch}), "a scan by batch differs from a scan");
    agrees(drain(reader, {.share = {0, 2}}) + drain(reader, {.share = {1, 2}}),
           "the shares differ from a scan");
    drain(reader, {.batch = Range{1}, .rank = Range{1}, .skip = 1, .limit = 3});
    (void)reader.digest();
    if (reader.schema().key() != nullptr) {
        agrees(drain(reader, {.order = Order::key}), "an ordered scan differs from a scan");
        agrees(drain(reader, {.history = Range{0, 103}}) +
                   drain(reader, {.history = Range{104}, .empty_histories = true}) +
                   drain(reader, {.history = Range{105, UINT64_MAX}}),
               "lookups differ from a scan");
        (void)reader.locate(0, 104, Order::key);
    }
    return all;
}

void exercise(const Reader& reader, const Verification& verified, bool intact) {
    std::uint64_t records = 0;
    for (const TableSchema& table : reader.tables()) {
        records += exercise_table(reader.table(table.name), intact);
    }
    require(!intact || records == verified.counts.records, "the scans differ from verify");
    if (reader.grouping_known()) {
        const std::uint64_t walked = drain_walk(reader, {.share = {0, 2}}) +
                                     drain_walk(reader, {.share = {1, 2}, .order = Order::batch});
        require(!intact || walked == records, "the walks differ from the scans");
    }
    (void)reader.digest();
}

void try_log(const Bytes& log) {
    sim::Disk disk;
    disk.create("log", sim::Image(log));
    std::optional<Verification> verified;
    bool recovering = false;
    try {
        const Reader opened = disk.reader("log", {.on_damage = OnDamage::skip});
        verified = opened.verify();
        const bool intact = verified->state != State::damaged;
        // A scan of one table may miss that another's section makes a block a torn one.
        const bool hides_tears = verified->state == State::unclosed && opened.tables().size() > 1 &&
                                 opened.count().blocks != verified->counts.blocks;
        exercise(disk.reader("log", {.on_damage = intact ? OnDamage::raise : OnDamage::skip}),
                 *verified, intact && !hides_tears);
        recovering = true;
        sim::run(disk, {}, [](sim::Rank& rank) { rank.recover("log"); });
        const Verification recovered = disk.reader("log", {.on_damage = OnDamage::skip}).verify();
        require(!intact || (recovered.state == State::closed &&
                            recovered.counts.records == verified->counts.records &&
                            recovered.counts.histories == verified->counts.histories),
                "recovery changes an intact log");
    } catch (const Error& error) {
        require(!verified || verified->state == State::damaged || recovering, error.what());
    }
}

}  // namespace
}  // namespace hlog::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    hlog::test::try_log(hlog::test::log_of({reinterpret_cast<const char*>(data), size}));
    return 0;
}
