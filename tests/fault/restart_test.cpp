// Ranks that share a restart: that they find what one reader finds, and what they know as done.

#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <set>

#include <hlog/progress.hpp>

#include "fault/samples.hpp"
#include "fault/shared_survey.hpp"
#include "read/open/open.hpp"
#include "support/errors.hpp"
#include "support/forge.hpp"
#include "support/sim/job.hpp"
#include "support/temp_dir.hpp"
#include "write/open.hpp"

namespace hlog::test {
namespace {

void check_shared_as_alone(const Bytes& log, std::uint64_t ranks, std::uint64_t seed) {
    const sim::Image image(log);
    CHECK(shared_reading_differs(image, ranks, seed) == "");
    CHECK(shared_resume_differs(image, ranks, seed) == "");
}

/// An unclosed log of three ranks, synced half way, whose blocks have up to `longest` records.
Bytes killed_log(AllocatorKind allocator, std::uint32_t longest, std::uint64_t seed) {
    sim::Disk disk;
    sim::Random random(seed);
    sim::run(disk, {.ranks = 3, .hosts = 2, .seed = seed}, [&](sim::Rank& rank) {
        auto log = rank.open<Hit>("log", {.allocator = allocator, .extent_bytes = 4 * page});
        for (std::uint64_t id = rank.number(); id < 36; id += 3) {
            log.append(id, hits(id, {static_cast<std::uint32_t>(random.between(1, longest)), 1}));
            id / 3 == 5 ? log.sync() : log.set_batch(id / 12);
            log.flush();
        }
    });
    return disk.image("log").bytes();
}

/// One of the ways in which a crash, a bad disk or a bad writer changes a log.
void spoil(Bytes& log, sim::Random& random) {
    const std::vector<Structure> all = structures(log);
    if (all.size() < 3) {
        return;
    }
    const Structure one = all[random.between(2, all.size() - 1)];
    const auto forge = [&](std::size_t at, std::uint64_t value) {
        store(log, one.offset + at, value);
        store(log, one.offset + 8,
              XXH3_64bits(&log[one.offset + 16], one.payload - one.offset - 16));
    };
    switch (random.below(8)) {
        case 0:
            return log.resize(random.between(one.offset, std::min(one.end, log.size())));
        case 1:
            return store(log, one.offset, 0);
        case 2:
            return store(log, random.between(one.offset, one.end - 8), random.next());
        case 3:  // The frame swallows those after it.
            return forge(Structure::payload_bytes_at, random.below(12 * page));
        case 4:  // Its writer, its sequence number, its mark or its batch.
            return forge(Structure::writer_at + 8 * random.below(4),
                         random.one_in(4) ? UINT64_MAX : random.below(14));
        case 5:  // A required frame of an unknown kind.
            return forge(16, (load(log, one.offset + 16) & 0xFFFFFFFF) | 0x10009ULL << 32);
        default: {  // A copy that does not know its offset, in a hole or inside another frame.
            forge(40, 0);
            const Bytes copy(log.begin() + one.offset, log.begin() + one.offset + page);
            const std::size_t to = page * random.between(5, log.size() / page + 5);
            log.resize(std::max(log.size(), to + page));
            std::ranges::copy(copy, log.begin() + to);
        }
    }
}

TEST_CASE("ranks that share a survey find what one reader finds, however the log is spoilt") {
    std::vector<Bytes> logs;
    for (const Sample& sample : samples()) {
        logs.push_back(sample.bytes);
    }
    for (const std::uint32_t longest : {20, 900}) {
        logs.push_back(killed_log(AllocatorKind::fetch_add, longest, 1));
        logs.push_back(killed_log(AllocatorKind::shared_pointer, longest, 2));
    }
    const char* const wanted = std::getenv("HLOG_SIM_SCHEDULES");
    for (std::uint64_t seed = 0; seed < (wanted != nullptr ? std::stoull(wanted) : 400); ++seed) {
        INFO("seed ", seed);
        sim::Random random(seed);
        Bytes log = logs[random.below(logs.size())];
        for (std::uint64_t left = random.between(1, 3); left != 0; --left) {
            spoil(log, random);
        }
        check_shared_as_alone(log, random.between(1, random.one_in(4) ? 40 : 5), seed);
    }
}

TEST_CASE("a frame inside a payload is not found by the rank whose slice starts there") {
    Bytes log = killed_log(AllocatorKind::shared_pointer, 2000, 3);
    const std::vector<Structure> all = structures(log);
    const auto marker = *std::ranges::find(all, Structure::marker, &Structure::kind);
    Bytes decoy(log.begin() + marker.offset, log.begin() + marker.offset + page);
    store(decoy, Structure::sequence_at, 1000);  // Would make hundreds of blocks torn.
    unseal(decoy);
    seal(decoy);
    for (const Structure& frame : all) {
        for (std::size_t at = frame.offset + page; at < frame.end; at += page) {
            std::ranges::copy(decoy, log.begin() + at);
        }
    }
    CHECK(reader_of(log, OnDamage::skip).runs().at(0).torn_blocks <= 18);
    for (const std::uint64_t ranks : {2, 7, 300}) {
        check_shared_as_alone(log, ranks, ranks);
    }
}

TEST_CASE("past 32 MiB, ranks check the same unsynced blocks at opening as one reader") {
    Options options{.block_bytes = 1 << 20, .sync_on_close = false};
    SUBCASE("where a kill tears only the last block") {}
    SUBCASE("where it tears any of the last 8 MiB") {
        options.io = Io::direct;
    }
    sim::Disk disk;
    sim::run(disk, {.ranks = 2, .interleave = false}, [&](sim::Rank& rank) {
        auto log = rank.open<Hit>("log", options);
        for (std::uint64_t id = 0; id < 32; ++id) {
            log.append(2 * id + rank.number(), hits(2 * id + rank.number(), {43000, 1}));
            log.flush();
        }
    });
    disk.reader("log").blocks([&](const BlockInfo& block) {
        if (block.sequence % 4 == 0 || block.sequence > 29) {
            disk.image("log").write(block.offset + page, Bytes(8, std::byte{0xEE}));
        }
    });
    const std::uint64_t at_opening = disk.reader("log").runs().at(0).torn_blocks;
    // Each writer has 10 torn blocks. All of the first one's are cheap to find.
    CHECK(at_opening == (options.io == Io::direct ? 16 : 13));
    CHECK(shared_reading_differs(disk.image("log"), 9, 1) == "");
}

TEST_CASE("a bundled block whose header goes after opening is torn or lost, as any other") {
    sim::Disk disk;
    disk.create("log", sim::Image(killed_log(AllocatorKind::fetch_add, 20, 1)));
    std::map<std::uint64_t, std::uint64_t> offsets;
    disk.reader("log").blocks([&](const BlockInfo& b) { offsets[b.sequence] = b.offset; });
    sim::run(disk, {}, [&](sim::Rank& rank) {
        const Reader reader = rank.shared_reader("log", {});
        disk.image("log").write(offsets.at(10), Bytes(page));
        CHECK(read_all(reader).finished() == 35);
        CHECK(reader.runs().at(0).torn_blocks == 1);
        disk.image("log").write(offsets.at(2), Bytes(page));
        check_error(ErrorCode::damaged, "block 2 of rank 2", [&] { read_all(reader); });
    });
}

/// A file as on a cluster, where a hole cannot be sought.
class RemoteFile final : public sim::DiskFile {
public:
    RemoteFile(const sim::Disk& disk, std::uint64_t& bytes_read)
        : DiskFile(disk.inode("log"), {}), bytes_read_(bytes_read) {}

    [[nodiscard]] io::FileSystem file_system() const override {
        return {.type = io::FileSystem::Type::lustre};
    }
    [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const override { return offset; }
    [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> out) const override {
        bytes_read_ += out.size();
        return DiskFile::read(offset, out);
    }

private:
    std::uint64_t& bytes_read_;
};

TEST_CASE(
    "a scan of a remote file skips what is unused of each extent, but no block after damage") {
    sim::Disk disk;
    sim::run(disk, {.ranks = 8, .hosts = 8}, [](sim::Rank& rank) {
        auto log = rank.open<Hit>("log", {.block_bytes = 128 << 10, .extent_bytes = 1 << 20});
        for (std::uint64_t round = 0; round < (rank.number() == 0 ? 35 : 1); ++round) {
            const std::uint64_t id = 8 * round + rank.number();
            log.append(id, hits(id, {4000, 1}));
            log.sync();
        }
    });
    std::uint64_t histories = 42;
    SUBCASE("intact") {}
    SUBCASE("with zeros in place of a block") {
        disk.reader("log").blocks([&](const BlockInfo& block) {
            if (block.sequence == 3) {
                disk.image("log").write(block.offset, Bytes(20 * page));
                --histories;
            }
        });
    }
    const ReadOptions options{.on_damage = OnDamage::skip};
    std::uint64_t alone = 0;
    const Reader reader = read::open(std::make_shared<RemoteFile>(disk, alone), "log", options);
    CHECK(reader.count().histories == histories);
    std::uint64_t shared = 0;
    const auto remote = [&](std::uint64_t) { return std::make_unique<RemoteFile>(disk, shared); };
    sim::run(disk, {.ranks = 3, .file = remote}, [&](sim::Rank& rank) {
        CHECK(rank.shared_reader("log", options).count().histories == histories);
    });
    if (histories == 42) {
        CHECK(std::max(alone, shared) < disk.image("log").size() / 6);
        CHECK(reader.verify({.threads = 1}).damage.empty());
        CHECK(alone > disk.image("log").size() / 2);  // A verification looks everywhere.
    }
}

TEST_CASE("threads recover and verify a log as one thread does") {
    const TempDir directory;
    Bytes log = killed_log(AllocatorKind::fetch_add, 900, 4);
    const std::vector<Structure> all = structures(log);
    for (std::size_t at = 10; at < all.size(); at += 7) {
        store(log, all[at].end - 8, 1);
    }
    std::set<std::string> outcomes;
    for (const std::size_t threads : {1, 2, 5}) {
        const std::string path = directory / ("log" + std::to_string(threads));
        sim::Image(log).save(path);
        write::Backend backend;
        const Recovery recovery = write::recover(backend, path, threads);
        CHECK(recovery.torn_blocks > 0);
        const Reader reader(path, {.on_damage = OnDamage::skip});
        std::string outcome = std::to_string(recovery.torn_blocks) + reader.digest();
        const Verification verified = reader.verify({.threads = threads});
        CHECK(verified.damage.size() > 1);
        for (const Damage& damage : verified.damage) {
            outcome += damage.message;
        }
        outcomes.insert(outcome);

        sim::Image(killed_log(AllocatorKind::fetch_add, 20, 4)).save(path);
        const ProgressScope cancel(
            [](std::uint64_t, std::uint64_t) { throw Error(ErrorCode::aborted, "cancelled"); });
        check_error(ErrorCode::aborted, "cancelled",
                    [&] { write::recover(backend, path, threads); });
        check_error(ErrorCode::aborted, "cancelled",
                    [&] { (void)reader.verify({.threads = threads}); });
    }
    CHECK(outcomes.size() == 1);
}

/// The IDs of one writer, in a pattern that `kind` picks.
std::vector<std::uint64_t> patterned_ids(std::uint64_t kind, sim::Random& random) {
    std::vector<std::uint64_t> ids(random.between(1, 4000));
    const std::uint64_t base = random.one_in(4) ? UINT64_MAX - 200000 : random.below(70000);
    const std::uint64_t stride = random.between(1, 4);
    for (std::uint64_t i = 0; i < ids.size(); ++i) {
        ids[i] = kind == 0   ? base + i * stride
                 : kind == 1 ? random.next()
                 : kind == 2 ? base + random.below(9000)
                 : kind == 3 ? base + i / 40 * 1700 + i % 40
                             : i << 40;
    }
    return ids;
}

TEST_CASE("done and verify know exactly the IDs that were written, in any mixture of patterns") {
    for (std::uint64_t seed = 0; seed < 25; ++seed) {
        INFO("seed ", seed);
        sim::Random random(seed);
        sim::Disk disk;
        std::set<Identity> written;
        std::set<Identity> repeated;
        std::uint64_t repeats = 0;
        for (const Mode mode : {Mode::create, Mode::resume}) {
            const bool closes = random.one_in(2);
            sim::run(disk, {.ranks = 4, .interleave = false}, [&](sim::Rank& rank) {
                auto log = rank.open<Hit>("log", {.mode = mode, .block_bytes = 4 * page});
                log.set_batch(rank.number() / 2);
                const std::uint64_t with_records = random.between(1, 50);
                for (const std::uint64_t id : patterned_ids(random.below(5), random)) {
                    log.append(id, hits(id, {random.one_in(with_records) ? 1U : 0U, 1}));
                    if (!written.insert({log.batch(), id}).second) {
                        repeated.insert({log.batch(), id});
                        ++repeats;
                    }
                }
                closes ? log.close() : rank.number() % 2 == 0 ? log.sync() : log.flush();
            });
        }

        const Verification verified = disk.reader("log").verify({.threads = 1 + seed % 2});
        CHECK(verified.damage.empty());
        CHECK(verified.repeats == repeats);
        REQUIRE(verified.repeated.size() == std::min<std::size_t>(repeated.size(), 100));
        CHECK(std::equal(verified.repeated.begin(), verified.repeated.end(), repeated.begin(),
                         [](const RepeatedId& a, const Identity& b) {
                             return Identity{a.batch, a.id} == b;
                         }));

        sim::run(disk, {.ranks = 1 + seed % 7, .interleave = false}, [&](sim::Rank& rank) {
            auto log = rank.open<Hit>("log", {.mode = Mode::resume});
            std::uint64_t wrong = 0;
            for (std::uint64_t batch = 0; batch < 3 && rank.number() + 1 == rank.size(); ++batch) {
                log.set_batch(batch);
                for (const Identity& near : written) {
                    for (const std::uint64_t id :
                         {near.second, near.second + 1 + near.second % 5}) {
                        wrong += log.done(id) != written.contains({batch, id}) ? 1 : 0;
                    }
                }
            }
            CHECK(wrong == 0);
        });
    }
}

}  // namespace
}  // namespace hlog::test
