#include "write/backend.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <random>

#include "io/posix_file.hpp"
#include "model/message.hpp"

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

class Counter final : public Allocator {
public:
    std::uint64_t claim() override { return next_++; }

private:
    std::atomic<std::uint64_t> next_ = 0;
};

/// Where `path` leads, so that a log replaces the target of a symbolic link and not the link.
std::filesystem::path resolved(const std::string& path) {
    std::error_code error;
    std::filesystem::path target = std::filesystem::is_symlink(path, error)
                                       ? std::filesystem::weakly_canonical(path, error)
                                       : std::filesystem::path();
    return target.empty() ? std::filesystem::path(path) : target;
}

std::string directory_of(const std::string& path) {
    const std::filesystem::path parent = resolved(path).parent_path();
    return parent.empty() ? "." : parent.string();
}

[[noreturn]] void raise_exists() {
    raise(ErrorCode::exists, "it already exists; choose another name, or replace or resume it");
}

/// False if `to` exists.
bool rename_if_free(const std::string& from, const std::string& to) {
    if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) {
        return true;
    }
    // NFS and Lustre refuse that flag, and give the same promise through a hard link.
    if ((errno == EINVAL || errno == ENOSYS) && ::link(from.c_str(), to.c_str()) == 0) {
        ::unlink(from.c_str());
        return true;
    }
    // Some FUSE mounts have neither. There, a job that starts at the same moment goes unnoticed.
    if (errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS) {
        if (::access(to.c_str(), F_OK) == 0) {
            return false;
        }
        if (::rename(from.c_str(), to.c_str()) == 0) {
            return true;
        }
    }
    if (errno != EEXIST) {
        io::raise_errno(errno, "give the file its name");
    }
    return false;
}

}  // namespace

Group& Backend::group() {
    static OneRank alone;
    return alone;
}

std::unique_ptr<io::File> Backend::open(const std::string& name, bool create,
                                        const Options& /*options*/) {
    return std::make_unique<io::PosixFile>(name, create ? Access::create : Access::update);
}

std::string Backend::temporary_name(const std::string& path, bool replace) {
    const std::string directory = directory_of(path);
    struct stat found {};
    if (::stat(directory.c_str(), &found) != 0) {
        const int number = errno;
        io::raise_errno(number, "use the directory '" + directory + "'");
    }
    if (::lstat(path.c_str(), &found) == 0) {
        if (!replace) {
            raise_exists();
        }
        io::PosixFile(path, Access::update).lock(true);
    } else if (errno != ENOENT || path.empty()) {
        io::raise_errno(errno, "use that name");
    }
    std::random_device random;
    return message(directory, "/.hlog-", random(), "-", random(), ".tmp");
}

void Backend::publish(const std::string& temporary, const std::string& path, bool replace) {
    const std::string target = resolved(path);
    if (rename_if_free(temporary, target)) {
        return;
    }
    if (!replace) {
        raise_exists();
    }
    // Holding the old file's lock keeps a second job from replacing it at the same time.
    io::PosixFile old(target, Access::update);
    old.lock(true);
    struct stat locked {};
    struct stat named {};
    if (::fstat(old.descriptor(), &locked) == 0 && ::stat(target.c_str(), &named) == 0 &&
        locked.st_ino != named.st_ino) {
        raise(ErrorCode::busy, "another job has just replaced it");
    }
    io::copy_permissions(target, temporary);
    if (::rename(temporary.c_str(), target.c_str()) != 0) {
        io::raise_errno(errno, "replace the file");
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
    io::sync_directory(directory_of(path));
}

std::unique_ptr<Allocator> Backend::make_allocator(const std::string& /*name*/,
                                                   std::uint64_t /*start*/,
                                                   const Options& /*options*/) {
    return std::make_unique<Counter>();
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
