#include "fault/samples.hpp"

#include "support/sim/job.hpp"

namespace hlog::test {
namespace {

void add_run(sim::Disk& disk, Sample& sample, Options options, bool close) {
    const std::uint32_t job = options.mode == Mode::resume ? 2 : 1;
    options.block_bytes = 4096;
    options.extent_bytes = 16384;
    options.attributes = {{"job", std::uint64_t{job}}, {"code", "slab"}};
    sim::run(disk, {.ranks = 2}, [&](sim::Rank& rank) {
        const bool several = sample.name == "tables";
        RawWriter log = rank.open("log", tables_of_hits(several), options);
        const auto append = [&](std::uint64_t id, std::uint32_t length) {
            const History history{length, length == 0 ? 0 : job};
            append_hits(log.appender(0), id, history, several);
            sample.content.histories[{log.batch(), id}] = history;
        };
        for (std::uint64_t id = rank.number(); id < 12; id += 2) {
            append(100 * job + id, id % 3);
        }
        log.set_batch(log.batch() + 1);
        const std::uint32_t longest = options.compression == Compression::none ? 700 : 2500;
        append(100 * job + 50 + rank.number(), rank.number() == 0 && job == 1 ? longest : 1);
        log.append_unnamed(5);
        sample.content.unnamed[log.batch()] += 5;
        close ? log.close() : log.sync();
    });
    sample.bytes = disk.image("log").bytes();
    sample.closed = close;
}

}  // namespace

std::vector<Sample> samples() {
    std::vector<Sample> all;
    for (const std::string name : {"closed", "unclosed", "resumed", "rolled-back", "compressed",
                                   "compressed-unclosed", "tables"}) {
        sim::Disk disk;
        Sample& sample = all.emplace_back();
        sample.name = name;
        add_run(
            disk, sample,
            {.compression = name.starts_with("compressed") ? Compression::fast : Compression::none},
            name == "closed" || name == "rolled-back" || name == "compressed" || name == "tables");
        if (name == "resumed") {
            add_run(disk, sample, {.mode = Mode::resume}, true);
        } else if (name == "rolled-back") {
            auto& histories = sample.content.histories;
            histories.erase(histories.lower_bound({1, 0}), histories.end());
            sample.content.unnamed.erase(1);
            sample.rolled_back = true;
            add_run(disk, sample, {.mode = Mode::resume, .rollback_to_batch = 0}, false);
        }
    }
    return all;
}

Reader reader_of(const Bytes& bytes, OnDamage on_damage) {
    sim::Disk disk;
    disk.create("log", sim::Image(bytes));
    return disk.reader("log", {.on_damage = on_damage});
}

}  // namespace hlog::test
