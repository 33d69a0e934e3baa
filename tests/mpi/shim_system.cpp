// The shim's side towards the C library.

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <filesystem>
#include <string_view>

#include "mpi/shim.hpp"

namespace hlog::test::shim {
namespace {

#define REAL(name) reinterpret_cast<decltype(&::name)>(::dlsym(RTLD_NEXT, #name))

std::atomic<dev_t> last_device = 0;  ///< Of the last file whose mount was made up.

int fail_with(int number) {
    errno = number;
    return -1;
}

}  // namespace

extern "C" int fdatasync(int descriptor) {
    return faults.sync_errno != 0 ? fail_with(faults.sync_errno)
                                  : static_cast<int>(::syscall(SYS_fdatasync, descriptor));
}

extern "C" int sync_file_range(int descriptor, off64_t offset, off64_t bytes, unsigned flags) {
    if ((flags & SYNC_FILE_RANGE_WAIT_AFTER) != 0) {
        std::atomic_ref(seen.sent_before) = offset + bytes;
        if (faults.sync_errno != 0) {
            return fail_with(faults.sync_errno);
        }
    }
    return REAL(sync_file_range)(descriptor, offset, bytes, flags);
}

extern "C" int fallocate64(int descriptor, int mode, off64_t offset, off64_t bytes) {
    ++std::atomic_ref(seen.allocations);
    return REAL(fallocate64)(descriptor, mode, offset, bytes);
}

extern "C" off64_t lseek64(int descriptor, off64_t offset, int whence) noexcept {
    if (whence == SEEK_DATA) {
        ++std::atomic_ref(seen.hole_seeks);
    }
    return ::syscall(SYS_lseek, descriptor, offset, whence);
}

extern "C" int renameat2(int from_at, const char* from, int to_at, const char* to,
                         unsigned flags) noexcept {
    return faults.links != Links::real
               ? fail_with(EINVAL)
               : static_cast<int>(::syscall(SYS_renameat2, from_at, from, to_at, to, flags));
}

extern "C" int link(const char* from, const char* to) noexcept {
    if (faults.links == Links::none) {
        return fail_with(EPERM);
    }
    if (faults.links == Links::symbolic) {
        return ::symlink(from, to);
    }
    const int result = ::linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
    return result == 0 && faults.links == Links::renaming ? fail_with(EEXIST) : result;
}

extern "C" int unlink(const char* name) noexcept {
    if (std::string_view(name).ends_with(".tmp") && faults.links == Links::renaming) {
        return ::rename(name, std::filesystem::path(name).replace_filename(".nfs0123").c_str());
    }
    return ::unlinkat(AT_FDCWD, name, 0);
}

extern "C" int fcntl64(int descriptor, int command, ...) {
    std::va_list rest;
    va_start(rest, command);
    void* const argument = va_arg(rest, void*);
    va_end(rest);
    if (command == F_OFD_SETLK || command == F_OFD_GETLK) {
        if (faults.no_locks) {
            return fail_with(ENOLCK);
        }
        static_cast<struct flock*>(argument)->l_start += faults.lock_domain;
    }
    static const auto real = REAL(fcntl64);
    return real(descriptor, command, argument);
}

extern "C" int fstatfs64(int descriptor, struct statfs64* found) noexcept {
    const int result = REAL(fstatfs64)(descriptor, found);
    if (struct stat file{}; faults.mount.magic != 0 && ::fstat(descriptor, &file) == 0) {
        found->f_type = faults.mount.magic;
        last_device = file.st_dev;
    }
    return result;
}

extern "C" FILE* fopen64(const char* name, const char* mode) {
    if (std::string_view(name) != "/proc/self/mountinfo" || faults.mount.magic == 0) {
        return REAL(fopen64)(name, mode);
    }
    FILE* const table = ::fdopen(::memfd_create("mounts", MFD_CLOEXEC), "w+");
    std::fprintf(table, "1 0 999:9 / / rw - nfs other:/ rw,flock,local_lock=none\n");
    std::fprintf(table, "2 1 %u:%u / /data rw shared:7 - %s\n", major(last_device),
                 minor(last_device), faults.mount.line);
    std::fseek(table, 0, SEEK_SET);
    return table;
}

// Some builds of libstdc++ call this one. In this file, the name `fopen` would mean `fopen64`.
extern "C" FILE* plain_fopen(const char* name, const char* mode) __asm__("fopen");
extern "C" FILE* plain_fopen(const char* name, const char* mode) {
    return fopen64(name, mode);
}

extern "C" int glob64(const char* pattern, int flags, int (*on_error)(const char*, int),
                      glob64_t* found) noexcept {
    constexpr std::string_view clients = "/proc/fs/beegfs";
    std::string used = pattern;
    if (used.starts_with(clients) && !faults.beegfs_clients.empty()) {
        used.replace(0, clients.size(), faults.beegfs_clients);
    }
    return REAL(glob64)(used.c_str(), flags, on_error, found);
}

extern "C" ssize_t fgetxattr(int descriptor, const char* name, void* value, size_t room) noexcept {
    if (std::string_view(name) == "lustre.lov" && !faults.lustre_layout.empty()) {
        return static_cast<ssize_t>(faults.lustre_layout.copy(static_cast<char*>(value), room));
    }
    return ::syscall(SYS_fgetxattr, descriptor, name, value, room);
}

}  // namespace hlog::test::shim
