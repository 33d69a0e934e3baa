// Where a recovery and the next run write: clear of what lost hosts may still deliver, and yet
// close enough that many killed runs stay a small file.

#include <doctest/doctest.h>

#include <algorithm>
#include <map>

#include "fault/content.hpp"
#include "support/sim/job.hpp"
#include "write/extent_map.hpp"

namespace hlog::test {
namespace {

using Writes = std::multimap<std::uint64_t, Bytes>;  ///< The key is the offset.

/// A file as on NFS: nothing is preallocated, and a host keeps its writes as long as it may.
class CachedFile final : public sim::DiskFile {
public:
    /// With no `cache`, writes go straight through.
    CachedFile(const sim::Disk& disk, Writes* cache)
        : DiskFile(disk.inode("log"), {}), cache_(cache) {}

    [[nodiscard]] io::FileSystem file_system() const override {
        return {.type = io::FileSystem::Type::nfs, .fences_lost_hosts = false};
    }

    void write(std::uint64_t offset, std::span<const std::byte> bytes) override {
        if (cache_ != nullptr) {
            cache_->emplace(offset, Bytes(bytes.begin(), bytes.end()));
        } else {
            DiskFile::write(offset, bytes);
        }
    }

    void send_writes_before(std::uint64_t offset) override {
        while (cache_ != nullptr && !cache_->empty() && cache_->begin()->first < offset) {
            DiskFile::write(cache_->begin()->first, cache_->begin()->second);
            cache_->erase(cache_->begin());
        }
    }

    void sync() override { send_writes_before(UINT64_MAX); }

private:
    Writes* cache_;
};

/// Each rank resumes the log, flushes `histories` of 12 KB or fewer, and closes it or is killed.
void run_on(sim::Disk& disk, const sim::Plan& plan, Options options,
            const std::function<std::uint64_t()>& histories, bool closes = false) {
    options.mode = disk.exists("log") ? Mode::resume : Mode::create;
    const std::uint64_t job = disk.start_job();
    sim::run(disk, plan, [&](sim::Rank& rank) {
        auto log = rank.open<Hit>("log", options);
        for (std::uint64_t left = histories(); left != 0; --left) {
            const std::uint64_t id = (job * 100 + rank.number()) * 1000 + left;
            log.append(id, hits(id, {500, 1}));
            log.flush();
        }
        closes ? log.close() : rank.die();
    });
}

TEST_CASE("what lost hosts deliver late harms no later run, though nothing was preallocated") {
    std::uint64_t past_the_end = 0;
    for (std::uint64_t seed = 0; seed < 24; ++seed) {
        INFO("seed ", seed);
        sim::Random random(seed);
        sim::Disk disk;
        run_on(disk, {}, {}, [] { return 1; });
        const std::uint64_t ranks = random.between(1, 6);
        std::vector<Writes> caches(random.between(1, ranks));
        // With the default size, extents start small after that first run.
        const Options options{
            .allocator = seed % 3 == 0 ? AllocatorKind::rma : AllocatorKind::fetch_add,
            .extent_bytes = seed % 2 == 0 ? 0U : 64U << 10};
        const auto cached = [&](std::uint64_t rank) {
            return std::make_unique<CachedFile>(disk, &caches[rank % caches.size()]);
        };
        run_on(disk, {.ranks = ranks, .hosts = caches.size(), .seed = seed, .file = cached},
               options, [&] { return random.below(random.one_in(3) ? 120 : 8); });

        const std::uint64_t seen = disk.image("log").size();
        const auto direct = [&](std::uint64_t) {
            return std::make_unique<CachedFile>(disk, nullptr);
        };
        run_on(
            disk, {.ranks = 2, .file = direct}, {.extent_bytes = 64 << 10}, [] { return 80; },
            true);
        const Content before = read_all(disk.reader("log"));
        for (const Writes& cache : caches) {
            for (const auto& [offset, bytes] : cache) {
                past_the_end += offset >= seen + (64 << 10) ? 1 : 0;
                disk.image("log").write(offset, bytes);
            }
        }
        CHECK(disk.reader("log").verify().state == State::closed);
        CHECK(read_all(disk.reader("log")) == before);
    }
    CHECK(past_the_end > 0);
}

TEST_CASE("many runs that are killed early leave a small file") {
    constexpr std::uint64_t runs = 30;
    for (const std::uint64_t ranks : {1, 3}) {
        sim::Disk disk;
        run_on(disk, {.ranks = ranks}, {}, [] { return 1; });
        run_on(disk, {.ranks = ranks}, {}, [] { return 1; });
        const std::uint64_t after_two = disk.image("log").size();
        for (std::uint64_t run = 0; run < runs; ++run) {
            run_on(disk, {.ranks = ranks}, {}, [] { return 1; });
        }
        CHECK(disk.image("log").size() - after_two <= runs * (ranks == 1 ? 40 << 10 : 320 << 10));
        CHECK(read_all(disk.reader("log")).finished() == (runs + 2) * ranks);
    }
}

TEST_CASE("small extents grow to the full size, lie apart, and are found by their offsets") {
    constexpr std::uint64_t full = 3 << 20;
    for (const std::uint64_t writers : {1, 5}) {
        const std::uint64_t start = 7 << 16;
        const write::ExtentMap map(start, full, {start - 30 * 4096, writers});
        std::uint64_t end = start;
        for (std::uint64_t number = 0; number < map.small_extents() + 3; ++number) {
            const write::ExtentMap::Extent extent = map.at(number);
            REQUIRE(extent.begin >= end);
            end = extent.end;
            if (extent.begin != end) {
                CHECK(map.number_at(extent.begin) == number);
                CHECK(map.number_at(end - 1) == number);
            }
            CHECK((end - extent.begin == full) == (number >= map.small_extents()));
            CHECK(end % (number >= map.small_extents() ? full : writers > 1 ? 1 << 16 : 4096) == 0);
        }
    }
}

}  // namespace
}  // namespace hlog::test
