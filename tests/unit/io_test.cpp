// Options::io on real threads and files, and HLOG_OPTIONS.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <future>
#include <mutex>
#include <thread>

#include <hlog/writer.hpp>

#include "io/direct_file.hpp"
#include "support/errors.hpp"
#include "support/records.hpp"
#include "support/temp_dir.hpp"
#include "write/open.hpp"
#include "write/workers.hpp"

namespace hlog::test {
namespace {

using namespace std::chrono_literals;

constexpr std::array threaded_io{Io::background, Io::direct};

/// What hlog's own threads write to. It can hold their writes up, or fail them.
struct Storage {
    std::mutex mutex;
    std::condition_variable changed;
    bool stalled = false;
    bool full = false;
    std::size_t waiting = 0;
    std::vector<std::size_t> writes;
    std::atomic<bool> takes_direct = true;
    io::FileSystem file_system;

    void set(bool& flag, bool value) {
        const std::lock_guard lock(mutex);
        flag = value;
        changed.notify_all();
    }

    bool gets_waiting(std::size_t count, std::chrono::milliseconds patience = 60s) {
        std::unique_lock lock(mutex);
        return changed.wait_for(lock, patience, [&] { return waiting >= count; });
    }
};

class StorageFile final : public io::PosixFile {
public:
    StorageFile(const std::string& name, Access access, Storage& storage, bool direct)
        : PosixFile(name, access), storage_(storage), direct_(direct) {}

    void write(std::uint64_t offset, std::span<const std::byte> bytes) override {
        std::unique_lock lock(storage_.mutex);
        ++storage_.waiting;
        storage_.changed.notify_all();
        storage_.changed.wait(lock, [this] { return !storage_.stalled; });
        --storage_.waiting;
        if (storage_.full) {
            io::raise_errno(ENOSPC, "write");
        }
        storage_.writes.push_back(bytes.size());
        PosixFile::write(offset, bytes);
    }

    [[nodiscard]] bool is_direct() const override { return direct_ && storage_.takes_direct; }
    [[nodiscard]] io::FileSystem file_system() const override { return storage_.file_system; }

private:
    Storage& storage_;
    bool direct_;
};

class StorageBackend final : public write::Backend {
public:
    explicit StorageBackend(Storage& storage) : storage_(storage) {}

    std::unique_ptr<io::File> open(const std::string& name, bool create,
                                   const Options& /*options*/) override {
        using Access = io::PosixFile::Access;
        return std::make_unique<StorageFile>(name, create ? Access::create : Access::update,
                                             storage_, false);
    }

    std::unique_ptr<io::File> open_for_threads(const std::string& name, bool direct) override {
        return std::make_unique<StorageFile>(name, io::PosixFile::Access::update, storage_, direct);
    }

private:
    Storage& storage_;
};

struct OnStorage {
    TempDir directory;
    std::filesystem::path path = directory / "run.hlog";
    Storage storage;

    detail::Typed<Hit, RawWriter> open(Io io, Options options = {.block_bytes = 4096,
                                                                 .extent_bytes = 16384}) {
        options.mode = Mode::replace;
        options.sync_on_close = false;
        options.io = io;
        return detail::Typed<Hit, RawWriter>(write::open(std::make_unique<StorageBackend>(storage),
                                                         path, schema_of<Hit>(), options));
    }

    static void append(auto&& log, std::uint64_t first, std::uint64_t end) {
        for (std::uint64_t id = first; id < end; ++id) {
            log.append(id, hits_of(id, 2));
        }
    }
};

/// Sets HLOG_OPTIONS while it lives.
struct Overrides {
    explicit Overrides(const char* text) { ::setenv("HLOG_OPTIONS", text, 1); }
    Overrides(const Overrides&) = delete;
    ~Overrides() { ::unsetenv("HLOG_OPTIONS"); }
};

}  // namespace

TEST_CASE("every io stores the same histories, from several threads, and flush shows them") {
    const TempDir dir;
    const auto digest_with = [&](Io io, Compression compression) {
        Options options{.mode = Mode::replace, .block_bytes = 8192, .extent_bytes = 32768};
        options.threads = 2;
        options.compression = compression;
        options.precision = parse_precision("20");
        options.io = io;
        Writer<Hit> log(dir / "a", options);
        const auto work = [&](std::uint64_t thread) {
            Appender<Hit> appender = log.appender(thread);
            for (std::uint64_t i = thread; i < 2000; i += 2) {
                const std::uint64_t id = i * 7 % 2000;
                appender.append(id, hits_of(id, id % 500 == 1 ? 2000 : id % 4));
                if (i / 2 % 400 == 399) {
                    appender.set_batch(i / 800 + 1);
                }
            }
            appender.flush();
        };
        auto other = std::async(std::launch::async, work, 1);
        work(0);
        other.get();
        CHECK(Reader(dir / "a").count().histories == 2000);
        log.sync();
        log.append(5000, hits_of(5000, 3));
        log.close();
        const Reader reader(dir / "a");
        CHECK(reader.verify().damage.empty());
        const RunInfo run = reader.runs().at(0);
        CHECK((run.direct_refused ? Io::direct : run.io) == io);
        return reader.digest();
    };
    const std::string expected = digest_with(Io::blocking, Compression::none);
    for (const Io io : threaded_io) {
        CHECK(digest_with(io, Compression::none) == expected);
        CHECK(digest_with(io, Compression::fast) == expected);
    }
}

TEST_CASE_FIXTURE(OnStorage, "appends go on while storage stalls, until the buffers are full") {
    for (const Io io : threaded_io) {
        auto log = open(io);
        storage.set(storage.stalled, true);
        append(log, 0, 400);  // About 10 blocks.
        CHECK(storage.gets_waiting(1));
        std::atomic<std::uint64_t> appended = 400;
        auto more = std::async(std::launch::async, [&] {
            for (; appended < 5000; ++appended) {
                append(log, appended, appended + 1);
            }
        });
        CHECK(storage.gets_waiting(io == Io::direct ? 4 : 1));
        CHECK(more.wait_for(100ms) == std::future_status::timeout);
        CHECK(!storage.gets_waiting(5, 0ms));
        CHECK(appended < 2500);
        storage.set(storage.stalled, false);
        more.get();
        log.close();
        CHECK(Reader(path).verify().counts.histories == 5000);
    }
}

TEST_CASE("a slow write holds back those that are too far after it") {
    std::promise<void> release;
    const auto released = release.get_future();
    std::promise<void> second;
    const auto second_ran = second.get_future();
    std::promise<void> third;
    const auto ran = third.get_future();
    const auto workers = write::make_thread_pool(2, write::Load::waiting);
    workers->post([&] { released.wait(); });
    workers->post([&] { second.set_value(); });
    workers->post([&] { third.set_value(); });
    second_ran.wait();
    CHECK(ran.wait_for(100ms) == std::future_status::timeout);
    release.set_value();
    CHECK(workers->wait(0) == 0);
    CHECK(ran.wait_for(0ms) == std::future_status::ready);
}

TEST_CASE_FIXTURE(OnStorage, "an error in the background sticks, and what was flushed stays") {
    for (const Io io : threaded_io) {
        for (const bool appends : {false, true}) {
            auto log = open(io);
            append(log, 0, 500);
            log.flush();
            storage.set(storage.full, true);
            check_error(ErrorCode::no_space, "cannot write", [&] {
                append(log, 500, appends ? 10000 : 501);
                if (!appends) {
                    log.flush();
                }
            });
            storage.set(storage.full, false);
            check_error(ErrorCode::no_space, "cannot write", [&] { append(log, 0, 1); });
            check_error(ErrorCode::no_space, "cannot write", [&] { log.append(Hit{}); });
            check_error(ErrorCode::no_space, "cannot write", [&] { log.sync(); });
            check_error(ErrorCode::no_space, "stays unclosed", [&] { log.close(); });
            CHECK(Reader(path).verify().counts.histories == 500);
        }
    }
}

TEST_CASE_FIXTURE(OnStorage, "a writer that is destroyed unclosed waits for its threads") {
    for (const Io io : threaded_io) {
        append(open(io), 0, 1000);
        CHECK(Reader(path).verify().counts.histories == 1000);
    }
}

TEST_CASE_FIXTURE(OnStorage, "a run says that direct writes were refused, at once or later") {
    for (const bool at_once : {true, false}) {
        storage.takes_direct = !at_once;
        auto log = open(Io::direct);
        CHECK(Reader(path).runs().at(0).io == (at_once ? Io::background : Io::direct));
        append(log, 0, 1000);
        storage.takes_direct = false;
        log.close();
        const RunInfo run = Reader(path).runs().at(0);
        CHECK(run.io == Io::background);
        CHECK(run.direct_refused);
        CHECK(Reader(path).verify().counts.histories == 1000);
    }
}

TEST_CASE_FIXTURE(OnStorage, "in a large direct run, a torn block before the last is not counted") {
    // The first appender's blocks use up what a reader checks in any case.
    const std::vector<Hit> many(800'000);
    {
        auto log = open(Io::direct, {.threads = 2});
        log.append_each(many);
        Appender<Hit>(log.appender(1)).append_each(std::span(many).first(40'000));
    }
    std::vector<BlockInfo> blocks;
    Reader(path).blocks([&](const BlockInfo& block) { blocks.push_back(block); });
    const BlockInfo& torn = blocks.at(blocks.size() - 3);
    REQUIRE(torn.thread == 1);
    io::PosixFile(path, io::PosixFile::Access::update)
        .write(torn.offset + 8192, Bytes(4096, std::byte{1}));
    CHECK(Reader(path).count().histories == 840'000 - torn.histories);
}

TEST_CASE("a direct write that the file system refuses goes through the page cache") {
    const TempDir dir;
    io::PosixFile file(dir / "a", io::PosixFile::Access::create);
    io::DirectFile direct(dir / "a");
    const Bytes unaligned(1001, std::byte{7});
    direct.write(3, unaligned);
    Bytes found(unaligned.size());
    CHECK(file.read(3, found) == found.size());
    CHECK(found == unaligned);
}

TEST_CASE_FIXTURE(OnStorage, "compressed frames are gathered where the file system has servers") {
    for (const Io io : {Io::blocking, Io::background}) {
        for (const bool remote : {false, true}) {
            storage.file_system.type =
                remote ? io::FileSystem::Type::other : io::FileSystem::Type::local;
            Options options{.block_bytes = 16384};
            options.compression = Compression::fast;
            auto log = open(io, options);
            storage.writes.clear();
            append(log, 0, 5000);
            log.flush();
            const Counts counts = Reader(path).verify().counts;
            CHECK(counts.histories == 5000);
            CHECK(counts.blocks > 20);
            CHECK(storage.writes.size() == (remote ? 1 : counts.blocks));
        }
    }
}

TEST_CASE_FIXTURE(OnStorage, "where late writes can arrive, none waits two extents back") {
    storage.file_system = {.type = io::FileSystem::Type::nfs, .fences_lost_hosts = false};
    auto log = open(Io::direct);
    storage.set(storage.stalled, true);
    auto work = std::async(std::launch::async, [&] { append(log, 0, 5000); });
    CHECK(storage.gets_waiting(2));
    CHECK(!storage.gets_waiting(3, 100ms));
    storage.set(storage.stalled, false);
    work.get();
}

TEST_CASE("HLOG_OPTIONS overrides the program's options") {
    const TempDir dir;
    const Overrides overrides(" io=background\tcompression=fast block_bytes=8K extent_bytes=1MiB ");
    Writer<Hit> log(dir / "a", {.block_bytes = 1 << 20});
    OnStorage::append(log, 0, 1000);
    log.close();
    const Reader reader(dir / "a");
    CHECK(reader.runs().at(0).io == Io::background);
    CHECK(reader.compression() == Compression::fast);
    CHECK(reader.count().blocks == 12);
}

TEST_CASE("a wrong word in HLOG_OPTIONS is refused by name, and no log is made") {
    const TempDir dir;
    for (const std::string word :
         {"direct", "io=", "=direct", "io=fast", "io=direct,compression=fast", "compression=zip",
          "precision=10", "mode=replace", "sync_on_close=false", "block_bytes=1", "block_bytes=1T",
          "block_bytes=-4096", "block_bytes=8Kb", "block_bytes=M", "extent_bytes=2G",
          "extent_bytes=18446744073709551616", "hints.=4", "striping_factor=4"}) {
        const Overrides overrides(("io=direct " + word).c_str());
        check_error(ErrorCode::invalid_argument, "'" + word + "' in HLOG_OPTIONS",
                    [&] { Writer<Hit>(dir / "a").close(); });
        CHECK(!std::filesystem::exists(dir / "a"));
    }
}

}  // namespace hlog::test
