// Which hosts write to which storage objects of a striped file. On Lustre, an object's lock changes
// hands whenever another host writes to it.

#include <doctest/doctest.h>

#include <algorithm>
#include <set>
#include <vector>

#include "fault/content.hpp"
#include "support/sim/job.hpp"

namespace hlog::test {
namespace {

struct Striping {
    static constexpr std::uint64_t hosts = 8;
    static constexpr std::uint64_t stripe_bytes = 64 << 10;

    std::uint64_t objects = hosts;
    std::uint64_t extent_bytes = stripe_bytes;
    AllocatorKind allocator = AllocatorKind::fetch_add;
};

/// Adds a run of 32 ranks with unequal loads. Returns the fewest and the most hosts that wrote to
/// any one object between opening and closing.
Range hosts_at_an_object(sim::Disk& disk, const Striping& striping) {
    constexpr std::uint64_t ranks = 4 * Striping::hosts;
    std::vector<std::set<std::uint64_t>> writers(striping.objects);
    std::set<std::uint64_t> appending;
    const auto watch = [&](const sim::Step& step) {
        if (step.kind == sim::Step::Kind::write && appending.contains(step.rank)) {
            for (std::uint64_t at = step.offset; at < step.offset + step.bytes; at += 4096) {
                const std::uint64_t object = at / Striping::stripe_bytes % striping.objects;
                writers[object].insert(step.rank % Striping::hosts);
            }
        }
        return sim::Fate::proceed;
    };
    const std::uint64_t first_id = disk.start_job() << 20;
    sim::run(disk, {.ranks = ranks, .hosts = Striping::hosts, .fate = watch}, [&](sim::Rank& rank) {
        auto log = rank.open<Hit>("log", {.mode = Mode::create_or_resume,
                                          .allocator = striping.allocator,
                                          .extent_bytes = striping.extent_bytes});
        appending.insert(rank.number());
        for (std::uint64_t history = 0; history < 32 + rank.number(); ++history) {
            log.append(Hit{.id = first_id + history * ranks + rank.number()});
            log.flush();
        }
        appending.erase(rank.number());
        log.close();
    });
    const auto [fewest, most] = std::ranges::minmax(
        writers, {}, [](const std::set<std::uint64_t>& hosts) { return hosts.size(); });
    return {fewest.size(), most.size()};
}

TEST_CASE("with a stripe for each host and an extent for each stripe, an object has one writer") {
    for (const std::uint64_t objects : {Striping::hosts, 2 * Striping::hosts}) {
        sim::Disk disk;
        for (int run = 0; run < 2; ++run) {
            const Range hosts = hosts_at_an_object(disk, {.objects = objects});
            CHECK(hosts.first == 1);
            CHECK(hosts.last == 1);
        }
    }
}

TEST_CASE("with another stripe count, extent size or allocator, hosts share every object") {
    const auto fewest_hosts = [](const Striping& striping) {
        sim::Disk disk;
        return hosts_at_an_object(disk, striping).first;
    };
    CHECK(fewest_hosts({.objects = Striping::hosts - 1}) == Striping::hosts);
    CHECK(fewest_hosts({.objects = Striping::hosts / 2}) == 2);
    CHECK(fewest_hosts({.extent_bytes = 2 * Striping::stripe_bytes}) == 2);
    CHECK(fewest_hosts({.allocator = AllocatorKind::rma}) > 2);
}

}  // namespace
}  // namespace hlog::test
