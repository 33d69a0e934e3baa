#include "io/posix_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <filesystem>
#include <system_error>
#include <utility>

#include "model/message.hpp"

namespace hlog::io {
namespace {

// Far past the data, so that it never meets the byte-range locks of MPI-IO.
constexpr off_t liveness_byte = off_t{1} << 62;

template <class Call>
auto retrying(Call call) {
    auto result = call();
    while (result < 0 && errno == EINTR) {
        result = call();
    }
    return result;
}

template <class Call>
auto checked(const char* action, Call call) {
    const auto result = retrying(call);
    if (result < 0) {
        raise_errno(errno, action);
    }
    return result;
}

struct stat status(int descriptor) {
    struct stat found {};
    checked("examine the file", [&] { return ::fstat(descriptor, &found); });
    return found;
}

struct flock liveness_lock(short type) {
    struct flock lock {};
    lock.l_type = type;
    lock.l_whence = SEEK_SET;
    lock.l_start = liveness_byte;
    lock.l_len = 1;
    return lock;
}

int open_scratch(const std::string& directory) {
    std::string name = directory + "/hlog-XXXXXX";
    const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) {
        const int number = errno;
        raise_errno(number, "create a temporary file in " + directory);
    }
    ::unlink(name.c_str());
    return descriptor;
}

}  // namespace

void raise_errno(int number, const std::string& action) {
    const std::string cause =
        message("cannot ", action, ": ", std::generic_category().message(number));
    switch (number) {
        case ENOENT:
        case ENOTDIR:
            raise(ErrorCode::not_found, cause, "; check the path");
        case EEXIST:
            raise(ErrorCode::exists, cause);
        case ENOSPC:
        case EDQUOT:
            raise(ErrorCode::no_space, cause, "; free some space");
        case EFBIG:
            raise(ErrorCode::no_space, cause, "; raise the file-size limit (ulimit -f)");
        default:
            raise(ErrorCode::io, cause);
    }
}

PosixFile::PosixFile(const std::string& path, Access access) {
    if (access == Access::scratch) {
        descriptor_ = open_scratch(path);
        return;
    }
    // Without O_NONBLOCK, opening a named pipe would wait for its other end.
    const int flags = O_CLOEXEC | O_NONBLOCK | (access == Access::read ? O_RDONLY : O_RDWR) |
                      (access == Access::create ? O_CREAT | O_EXCL : 0);
    descriptor_ = checked(access == Access::create ? "create the file" : "open the file", [&] {
        // O_NONBLOCK also fails on a lease, such as a file server's, which is worth waiting for.
        const int opened = ::open(path.c_str(), flags, 0666);
        return opened < 0 && errno == EWOULDBLOCK ? ::open(path.c_str(), flags & ~O_NONBLOCK, 0666)
                                                  : opened;
    });
    struct stat found {};
    if (::fstat(descriptor_, &found) != 0 || !S_ISREG(found.st_mode)) {
        ::close(descriptor_);
        raise(ErrorCode::not_a_log, "it is ",
              S_ISDIR(found.st_mode) ? "a directory" : "not a regular file");
    }
}

PosixFile::~PosixFile() {
    if (descriptor_ >= 0) {
        unlock();
        ::close(descriptor_);
    }
}

std::uint64_t PosixFile::size() const {
    return static_cast<std::uint64_t>(status(descriptor_).st_size);
}

std::size_t PosixFile::read(std::uint64_t offset, std::span<std::byte> out) const {
    std::size_t done = 0;
    while (done < out.size() && offset < liveness_byte) {
        const ssize_t count = checked("read", [&] {
            return ::pread(descriptor_, &out[done], out.size() - done,
                           static_cast<off_t>(offset + done));
        });
        if (count == 0) {
            break;
        }
        done += static_cast<std::size_t>(count);
    }
    return done;
}

void PosixFile::write(std::uint64_t offset, std::span<const std::byte> bytes) {
    const SizeLimitGuard guard;
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t count = checked("write", [&] {
            return ::pwrite(descriptor_, &bytes[done], bytes.size() - done,
                            static_cast<off_t>(offset + done));
        });
        if (count == 0) {
            raise_errno(ENOSPC, "write");
        }
        done += static_cast<std::size_t>(count);
    }
}

void PosixFile::sync() {
    // The kernel reports a lost write once, to whichever thread asks first.
    const std::lock_guard lock(sync_mutex_);
    if (sync_error_ == 0 && retrying([this] { return ::fdatasync(descriptor_); }) != 0) {
        sync_error_ = errno;
    }
    if (sync_error_ != 0) {
        raise_errno(sync_error_, "sync");
    }
}

void PosixFile::truncate(std::uint64_t size) {
    const SizeLimitGuard guard;
    checked("truncate", [&] { return ::ftruncate(descriptor_, static_cast<off_t>(size)); });
}

void PosixFile::unlock() noexcept {
    // A forked child shares the lock. It must neither keep it alive nor give it up.
    if (std::exchange(locked_, false) && !owner_.is_parent()) {
        struct flock lock = liveness_lock(F_UNLCK);
        ::fcntl(descriptor_, F_OFD_SETLK, &lock);
    }
}

void PosixFile::close() {
    unlock();
    if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) {
        raise_errno(errno, "close");
    }
}

bool PosixFile::is_deleted() const {
    // Unlike fstat, this does not ask for the size, which a cluster has to gather from its servers.
    struct statx found {};
    if (::statx(descriptor_, "", AT_EMPTY_PATH, STATX_NLINK, &found) != 0) {
        return errno == ESTALE || errno == ENOENT;
    }
    // NFS keeps a removed name of an open file in this form. It counts as a link, and may be the
    // temporary name of a log that has another.
    std::error_code ignored;
    const std::string name =
        std::filesystem::read_symlink(message("/proc/self/fd/", descriptor_), ignored).filename();
    const bool renamed = name.starts_with(".nfs") && name.size() > 4 &&
                         name.find_first_not_of("0123456789abcdef", 4) == std::string::npos;
    return (found.stx_mask & STATX_NLINK) != 0 && found.stx_nlink <= (renamed ? 1U : 0U);
}

FileSystem PosixFile::file_system() const {
    std::call_once(examined_, [this] { file_system_ = file_system_of(descriptor_); });
    return file_system_;
}

std::int64_t PosixFile::seconds_since_write() const {
    return std::time(nullptr) - status(descriptor_).st_mtime;
}

void PosixFile::send_writes_before(std::uint64_t offset) {
    if (offset == 0 || file_system().fences_lost_hosts) {
        return;
    }
    constexpr unsigned flags =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    const auto send = [&] {
        return ::sync_file_range(descriptor_, 0, static_cast<off_t>(offset), flags);
    };
    // Waiting takes the report of a lost write away from the next sync.
    const std::lock_guard lock(sync_mutex_);
    if (retrying(send) != 0 && errno != ENOSYS && errno != EINVAL && errno != EOPNOTSUPP) {
        sync_error_ = errno;
        raise_errno(sync_error_, "write");
    }
}

void PosixFile::preallocate(std::uint64_t offset, std::uint64_t bytes) {
    if (file_system().preallocation_helps) {
        const SizeLimitGuard guard;
        ::fallocate(descriptor_, 0, static_cast<off_t>(offset), static_cast<off_t>(bytes));
    }
}

void PosixFile::release(std::uint64_t offset, std::uint64_t bytes) {
    if (file_system().preallocation_helps) {
        ::fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                    static_cast<off_t>(offset), static_cast<off_t>(bytes));
    }
}

void PosixFile::start_writeback(std::uint64_t offset, std::uint64_t bytes) {
    ::sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes),
                      SYNC_FILE_RANGE_WRITE);
}

void PosixFile::evict() const {
    ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
}

std::uint64_t PosixFile::next_data(std::uint64_t offset) const {
    // Few clusters can seek holes, and Lustre does it by locking the writers out of all the rest.
    if (file_system().is_remote()) {
        return offset;
    }
    const std::uint64_t end = size();  // First, since the file may grow meanwhile.
    const off_t found = ::lseek(descriptor_, static_cast<off_t>(offset), SEEK_DATA);
    if (found >= 0) {
        return static_cast<std::uint64_t>(found);
    }
    return errno == ENXIO ? std::max(offset, end) : offset;
}

std::uint64_t PosixFile::stripe_bytes() const {
    return layout_stripe_bytes(descriptor_).value_or(status(descriptor_).st_blksize);
}

bool PosixFile::lock(bool first) {
    // CephFS garbles a lock that its owner takes twice, and then keeps it after the owner's death.
    if (locked_ && !first) {
        return true;
    }
    // The write lock proves that nobody else is there, and turns into a read lock atomically.
    struct flock exclusive = liveness_lock(F_WRLCK);
    if (first && ::fcntl(descriptor_, F_OFD_SETLK, &exclusive) != 0 &&
        (errno == EAGAIN || errno == EACCES)) {
        raise(ErrorCode::busy, "another job is writing it; wait for that job or end it");
    }
    if (first && status(descriptor_).st_nlink == 0) {
        raise(ErrorCode::busy, "another job has just replaced it");
    }
    struct flock shared = liveness_lock(F_RDLCK);
    locked_ = ::fcntl(descriptor_, F_OFD_SETLK, &shared) == 0;
    return locked_;
}

Liveness PosixFile::writer() const {
    struct flock probe = liveness_lock(F_WRLCK);
    if (::fcntl(descriptor_, F_OFD_GETLK, &probe) != 0) {
        return Liveness::unknown;
    }
    if (probe.l_type != F_UNLCK) {
        return Liveness::alive;
    }
    return file_system().has_global_locks ? Liveness::gone : Liveness::unknown;
}

bool PosixFile::has_locks() const {
    struct flock probe = liveness_lock(F_WRLCK);
    return ::fcntl(descriptor_, F_OFD_GETLK, &probe) == 0;
}

void sync_directory(const std::string& directory) {
    const int descriptor = ::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int result = descriptor < 0 ? -1 : retrying([&] { return ::fsync(descriptor); });
    const int number = errno;
    if (descriptor >= 0) {
        ::close(descriptor);
    }
    // A directory may be writable but not readable, and some file systems cannot sync one.
    if (result != 0 && number != EACCES && number != EINVAL) {
        raise_errno(number, "sync the directory");
    }
}

SizeLimitGuard::SizeLimitGuard() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        sigset_t before;
        sigemptyset(&signal_);
        sigaddset(&signal_, SIGXFSZ);
        blocked_ = ::pthread_sigmask(SIG_BLOCK, &signal_, &before) == 0 &&
                   sigismember(&before, SIGXFSZ) == 0;
    }
}

SizeLimitGuard::~SizeLimitGuard() {
    if (blocked_) {
        const timespec no_wait{};
        ::sigtimedwait(&signal_, nullptr, &no_wait);
        ::pthread_sigmask(SIG_UNBLOCK, &signal_, nullptr);
    }
}

}  // namespace hlog::io
