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

}  // namespace hlog::test
