/// The N of a share, wherever a log stores its empty histories.

#include <doctest/doctest.h>

#include <hlog/merge.hpp>
#include <hlog/statistics.hpp>
#include <hlog/writer.hpp>

#include "query/model.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

enum class Empties : std::uint8_t { unnamed, ungrouped, among, first, last };

/// 1,000 histories, of which every 125th has one record.
void write_sparse(const std::filesystem::path& path, Empties empties, bool block_each) {
    const bool grouped = empties != Empties::ungrouped;
    std::vector<Field> fields = schema_of<Row>().fields();
    fields[1].key = grouped;
    RawWriter log(path, Schema(fields, sizeof(Row)),
                  {.sync_on_close = false, .grouping_known = grouped});
    const auto append = [&](bool with_record, bool without) {
        for (std::uint64_t id = 0; id < 1000; ++id) {
            if (const Row row = make_row(grouped ? id : 0, 1); id % 125 == 0 && with_record) {
                log.append(&row);
                if (block_each) {
                    log.flush();
                }
            } else if (id % 125 != 0 && without) {
                log.append(id, nullptr, 0);
            }
        }
    };
    append(false, empties == Empties::first);
    append(true, empties == Empties::among);
    append(false, empties == Empties::last);
    if (empties == Empties::unnamed || !grouped) {
        log.append_unnamed(grouped ? 992 : 1000);
    }
    log.close();
}

TEST_CASE("4 shares of 8 rows from 1,000 histories have 250 each, by every way to ask") {
    for (const Empties empties :
         {Empties::unnamed, Empties::ungrouped, Empties::among, Empties::first, Empties::last}) {
        for (const bool block_each : {false, true}) {
            const TempDir dir;
            write_sparse(dir / "log", empties, block_each);
            const Reader reader(dir / "log");
            const Column serial = reader.schema().column("serial");
            Histories all;
            for (std::uint64_t index = 0; index < 4; ++index) {
                INFO("layout ", int(empties), ", ", block_each, "; share ", index);
                const Query query{.share = {index, 4}};
                CHECK(reader.count(query).records == 2);
                CHECK(reader.count(query).histories == 250);
                CHECK(statistics(reader, {&serial, 1}, {}, query).columns[0].tally.per_history ==
                      0.008);

                const auto part = dir / ("part" + std::to_string(index));
                CHECK(filter(dir / "log", part, query).counts.histories == 250);
                CHECK(Reader(part).digest() == reader.digest(query));

                const Histories listed =
                    collect(reader, {.share = query.share, .empty_histories = true});
                CHECK(listed.size() == (empties == Empties::ungrouped ? 252 : 250));
                all.insert(all.end(), listed.begin(), listed.end());
            }
            CHECK(sorted(all) == content(reader));
        }
    }
}

TEST_CASE("shares of a range of IDs divide the histories in it, not the blocks that it reaches") {
    const TempDir dir;
    Writer<Row> log(dir / "log", {.sync_on_close = false});
    for (const bool with_record : {true, false}) {
        for (std::uint64_t id = 0; id < 10000; ++id) {
            if ((id % 10 == 0) == with_record) {
                log.append(id, std::vector<Row>(with_record ? 1 : 0, make_row(id, 1)));
            }
        }
        log.flush();
    }
    log.close();
    std::uint64_t total = 0;
    for (std::uint64_t index = 0; index < 4; ++index) {
        const Counts counts =
            Reader(dir / "log").count({.history = Range{0, 999}, .share = {index, 4}});
        CHECK(counts.records == 25);
        CHECK(Range{249, 251}.contains(counts.histories.value()));
        total += counts.histories.value();
    }
    CHECK(total == 1000);
}

TEST_CASE("a log without records is shared evenly, up to the largest count") {
    const TempDir dir;
    Writer<Row> log(dir / "log", {.sync_on_close = false});
    log.append_unnamed(INT64_MAX);
    log.close();
    for (std::uint64_t index = 0; index < 7; ++index) {
        CHECK(Reader(dir / "log").count({.share = {index, 7}}).histories == INT64_MAX / 7);
    }
}

}  // namespace
}  // namespace hlog::test
