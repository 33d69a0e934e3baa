#include "write/backend.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <random>

#include "io/direct_file.hpp"
#include "io/posix_file.hpp"
#include "io/publish.hpp"
#include "model/message.hpp"
#include "write/takeover.hpp"

namespace hlog::write {
namespace {

using Access = io::PosixFile::Access;

class OneRank final : public Group {
public:
    [[nodiscard]] std::uint64_t rank() const override { return 0; }
    [[nodiscard]] std::uint64_t size() const override { return 1; }
    std::uint64_t max(std::uint64_t value) override { return value; }
    Sum sum(std::uint64_t value) override { return {0, value}; }
    void broadcast(Bytes& /*bytes*/, std::uint64_t /*root*/) override {}
    void send(const Bytes& /*bytes*/, std::uint64_t /*to*/) override {}
    Bytes receive(std::uint64_t /*from*/) override { return {}; }
    Bytes exchange(const std::map<std::uint64_t, Bytes>& messages) override {
        return messages.empty() ? Bytes() : messages.begin()->second;
    }
};

[[noreturn]] void raise_exists() {
    raise(ErrorCode::exists, "it already exists; choose another name, or replace or resume it");
}

}  // namespace

Group& Backend::group() {
    static auto* const alone = new OneRank;  // Never destroyed, as a writer may be a global.
    return *alone;
}

std::unique_ptr<io::File> Backend::open(const std::string& name, bool create,
                                        const Options& /*options*/) {
    return std::make_unique<io::PosixFile>(name, create ? Access::create : Access::update);
}

void Backend::share(io::File& file) {
    constexpr std::uint64_t largest_memory_page = 64 << 10;  // As on ARM and POWER.
    Group& ranks = group();
    const io::FileSystem system = file.file_system();
    // Each rank looks before it locks, so the first on each host can see only another host's lock.
    const bool sees = ranks.rank() == 0 || file.writer() == Liveness::alive;
    const bool shares = file.lock(false) && sees;
    const std::uint64_t doubt = ranks.max(shares ? (system.has_global_locks ? 0 : 1) : 2);
    const bool remote = ranks.max(system.is_remote() ? 1 : 0) != 0;
    sharing_ = {.page_bytes = remote && ranks.size() > 1 ? largest_memory_page : format::page_bytes,
                .locks_reach_ranks = doubt < 2,
                .locks_reach_all_hosts = doubt == 0};
}

std::unique_ptr<io::File> Backend::open_for_threads(const std::string& name, bool direct) {
    if (direct) {
        return std::make_unique<io::DirectFile>(name);
    }
    return std::make_unique<io::PosixFile>(name, Access::update);
}

std::unique_ptr<Workers> Backend::make_workers(std::size_t threads, Load load) {
    return make_thread_pool(threads, load);
}

std::string Backend::temporary_name(const std::string& path, bool replace) {
    const std::string directory = io::directory_of(path);
    struct stat found {};
    if (::stat(directory.c_str(), &found) != 0) {
        const int number = errno;
        io::raise_errno(number, "use the directory '" + directory + "'");
    }
    if (::lstat(path.c_str(), &found) == 0) {
        if (!replace) {
            raise_exists();
        }
        io::PosixFile old(path, Access::update);
        take_over(old);
    } else if (errno != ENOENT || path.empty()) {
        io::raise_errno(errno, "use that name");
    }
    std::random_device random;
    return message(directory, "/.hlog-", random(), "-", random(), ".tmp");
}

void Backend::publish(const std::string& temporary, const std::string& path, bool replace) {
    if (!io::publish(temporary, io::resolved(path), replace)) {
        raise_exists();
    }
}

void Backend::check_not_deleted(const io::File& file) {
    if (file.is_deleted()) {
        raise(ErrorCode::not_found,
              "the file was deleted or replaced while it was being written, so its histories are "
              "lost");
    }
}

void Backend::remove(const std::string& temporary) noexcept {
    ::unlink(temporary.c_str());
}

void Backend::sync_name(const std::string& path) {
    io::sync_directory(io::directory_of(path));
}

std::unique_ptr<Allocator> Backend::make_allocator(const std::string& /*name*/,
                                                   std::uint64_t /*start*/,
                                                   const Options& /*options*/) {
    return std::make_unique<FetchAdd>();
}

format::FileId Backend::new_file_id() {
    std::random_device random;
    format::FileId id;
    for (std::byte& byte : id) {
        byte = static_cast<std::byte>(random());
    }
    return id;
}

std::uint64_t Backend::now() {
    return static_cast<std::uint64_t>(
        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

double Backend::elapsed() {
    // The coarse clock is the cheapest, and appends read it when a flush is nearly due.
    timespec time{};
    ::clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace hlog::write
