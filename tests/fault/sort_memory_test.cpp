#include <doctest/doctest.h>

#include <array>

#include <hlog/reader.hpp>
#include <hlog/writer.hpp>

#include "support/sim/heap.hpp"
#include "support/sim/random.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {

TEST_CASE("key order stays within its memory, whether it slices the blocks or spills them") {
    for (const std::size_t words : {1, 8}) {
        const TempDir dir;
        std::vector<Field> fields{{.name = "id", .type = Type::uint64, .key = true}};
        if (words > 1) {
            fields.push_back({.name = "rest", .type = Type::uint64, .shape = {words - 1}});
        }
        RawWriter log(dir / "log", Schema(fields),
                      {.block_bytes = 128 << 10, .sync_on_close = false});
        sim::Random random(5);
        const std::size_t records = (std::size_t{12} << 20) / (8 * words);
        for (std::size_t i = 0; i < records; ++i) {
            const std::array<std::uint64_t, 8> record{random.below(records)};
            log.append(record.data());
        }
        log.close();

        const Reader reader(dir / "log");
        for (const std::size_t budget : {2 << 20, 6 << 20}) {
            INFO(words, " words a record, and a budget of ", budget);
            sim::heap::reset();
            std::size_t found = 0;
            Scan scan = reader.scan({.order = Order::key, .memory_bytes = budget});
            while (const Chunk* chunk = scan.next()) {
                found += chunk->records;
            }
            CHECK(found == records);
            CHECK(sim::heap::peak() > budget / 4);
            CHECK(sim::heap::peak() < budget);
        }
    }
}

TEST_CASE("a verification finds the repeats among scattered IDs within its memory") {
    const TempDir dir;
    constexpr std::uint64_t histories = 600'000;  // Their IDs alone take 4.6 MiB.
    RawWriter log(dir / "log", Schema({{.name = "id", .type = Type::uint64, .key = true}}),
                  {.block_bytes = 64 << 10, .sync_on_close = false});
    for (std::uint64_t index = 0; index < histories + 300; ++index) {
        const std::uint64_t id = index % histories * 0x9E3779B97F4A7C15;
        log.append(&id);
    }
    log.close();
    const Reader reader(dir / "log");
    sim::heap::reset();
    const Verification verified = reader.verify({.memory_bytes = 1 << 20, .threads = 1});
    CHECK(sim::heap::peak() < 3 << 19);
    CHECK(verified.repeats == 300);
    CHECK(verified.repeated.size() == 100);
    CHECK(verified.repeated.at(0).id == 0);
    CHECK_THROWS_AS((void)reader.verify({.memory_bytes = 1000}), Error);
}

}  // namespace hlog::test
