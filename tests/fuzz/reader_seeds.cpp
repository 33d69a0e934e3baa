// Writes the reader's first seeds into the folder named on the command line.

#include <filesystem>
#include <fstream>

#include "fault/samples.hpp"
#include "fuzz/pages.hpp"
#include "support/sim/job.hpp"

namespace hlog::test {
namespace {

/// A log of few bytes that has every type of field and attribute.
Bytes varied_log(bool keyed, bool close) {
    const Schema schema({{.name = "id", .type = Type::int64, .key = keyed},
                         {.name = "kind", .type = Type::uint8, .enumerators = {{"n", 0}, {"p", 1}}},
                         {.name = "tag", .type = Type::text, .size = 3},
                         {.name = "hit",
                          .type = Type::structure,
                          .shape = {2},
                          .fields = {{.name = "E", .type = Type::float32, .unit = "eV"},
                                     {.name = "in", .type = Type::boolean}}}});
    const Options options{
        .attributes = {{"a", std::int64_t{-1}}, {"b", 0.5}, {"c", "text"}, {"d", Bytes(2)}},
        .allocator = keyed ? AllocatorKind::fetch_add : AllocatorKind::shared_pointer,
        .block_bytes = page,
        .extent_bytes = 4 * page};
    sim::Disk disk;
    sim::run(disk, {}, [&](sim::Rank& rank) {
        RawWriter log = rank.open("log", schema, options);
        for (std::uint64_t id = 100; id < 110; id += 2) {
            Bytes records(2 * schema.record_bytes());
            store(records, 0, id);
            store(records, schema.record_bytes(), id);
            log.append(id, records.data(), id % 3);
            if (id == 104) {
                log.sync();
            }
        }
        close ? log.close() : log.flush();
    });
    return disk.image("log").bytes();
}

}  // namespace
}  // namespace hlog::test

int main(int argc, char** argv) {
    using namespace hlog::test;
    const std::filesystem::path folder = argc == 2 ? argv[1] : ".";
    const auto save = [&](const std::string& name, const hlog::Bytes& log) {
        std::ofstream file(folder / name, std::ios::binary);
        file.exceptions(std::ios::failbit | std::ios::badbit);
        file << input_of(log) << std::flush;
    };
    for (const Sample& sample : samples()) {
        save(sample.name, sample.bytes);
    }
    save("varied-closed", varied_log(true, true));
    save("varied-unclosed", varied_log(true, false));
    save("keyless-closed", varied_log(false, true));
    save("keyless-unclosed", varied_log(false, false));
}
