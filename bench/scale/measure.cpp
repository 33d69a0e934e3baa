#include "measure.hpp"

#include <algorithm>
#include <stdexcept>

#include "compact_file.hpp"
#include "read/open/open.hpp"
#include "support/sim/heap.hpp"
#include "support/sim/job.hpp"

namespace hlog::bench {
namespace {

struct Site {
    std::uint64_t id = 0;
    std::uint64_t writer = 0;
};

auto hlog_describe(Tag<Site> /*tag*/) {
    return record(key("id", &Site::id), field("writer", &Site::writer));
}

constexpr std::uint64_t block_histories = 4;
constexpr std::uint64_t chunk_histories = block_histories / 2;
constexpr std::uint64_t ranks_on_a_host = 100;
constexpr int lookups = 8;

class Dealer {
public:
    explicit Dealer(const ScaleCase& scale) : scale_(scale) {
        if (scale.ids == Ids::dynamic) {
            sim::Random random(1);
            places_.resize(each() / chunk_histories * scale.writers);
            for (std::size_t at = 0; at < places_.size(); ++at) {
                const std::uint64_t writer = at % scale.writers;
                places_[at] = writer;
                std::swap(places_[at], places_[at - random.below(writer + 1)]);
            }
        }
    }

    [[nodiscard]] std::uint64_t each() const { return scale_.blocks_each * block_histories; }

    [[nodiscard]] std::uint64_t id(std::uint64_t writer, std::uint64_t index) const {
        if (scale_.ids == Ids::dynamic) {
            const std::uint64_t round = index / chunk_histories * scale_.writers;
            return (round + places_[round + writer]) * chunk_histories + index % chunk_histories;
        }
        return scale_.ids == Ids::contiguous ? writer * each() + index
                                             : index * scale_.writers + writer;
    }

private:
    ScaleCase scale_;
    std::vector<std::uint32_t> places_;  // Of each writer in each round of chunks.
};

void keep_most(std::uint64_t& most, std::uint64_t value) {
    most = std::max(most, value);
}

}  // namespace

ScaleFigures measure(const ScaleCase& scale) {
    const Dealer dealer(scale);
    CompactStore store(scale.writers * (scale.blocks_each + 20) + 1000);
    ScaleFigures figures;
    sim::Disk names;
    const sim::Plan plan{
        .ranks = scale.writers,
        .hosts = (scale.writers + ranks_on_a_host - 1) / ranks_on_a_host,
        .interleave = false,
        .file = [&](std::uint64_t) { return std::make_unique<CompactFile>(store); }};
    sim::run(names, plan, [&](sim::Rank& rank) {
        sim::heap::reset(rank.number());
        auto log = rank.open<Site>(
            "log", {.allocator = scale.allocator, .block_bytes = 4096, .extent_bytes = 128 << 10});
        for (std::uint64_t index = 0; index < dealer.each(); ++index) {
            log.append({dealer.id(rank.number(), index), rank.number()});
            if ((index + 1) % block_histories == 0) {
                log.flush();
            }
        }
        sim::Traffic& traffic = rank.traffic() = {};
        log.close();
        keep_most(figures.close.collectives, traffic.collectives);
        keep_most(figures.close.messages, traffic.messages);
        keep_most(figures.close.bytes, traffic.bytes);
        keep_most(figures.close.steps, traffic.steps);
        keep_most(figures.heap_bytes, sim::heap::peak(rank.number()));
    });
    figures.index_bytes = store.index_bytes_written;

    sim::Random random(2);
    for (int lookup = 0; lookup < lookups; ++lookup) {
        const std::uint64_t writer = random.below(scale.writers);
        const std::uint64_t id = dealer.id(writer, random.below(dealer.each()));
        store.index_bytes_read = 0;
        store.blocks_read.clear();
        const Reader reader = read::open(std::make_shared<CompactFile>(store), "log");
        const std::vector<Site> found = reader.history<Site>(id);
        if (found.size() != 1 || found[0].writer != writer ||
            reader.count().histories != scale.writers * dealer.each()) {
            throw std::runtime_error("the log does not hold what was written");
        }
        keep_most(figures.lookup_index_bytes, store.index_bytes_read);
        keep_most(figures.lookup_blocks, store.blocks_read.size());
    }
    return figures;
}

}  // namespace hlog::bench
