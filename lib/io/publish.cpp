#include "io/publish.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <vector>

#include "io/posix_file.hpp"
#include "model/message.hpp"

namespace hlog::io {
namespace {

/// Whether `other` is the very file that `path` is, and not a symbolic link to it.
bool is_hard_link(const std::string& path, const std::string& other) {
    struct stat one {};
    struct stat two {};
    return ::lstat(path.c_str(), &one) == 0 && ::lstat(other.c_str(), &two) == 0 &&
           one.st_dev == two.st_dev && one.st_ino == two.st_ino;
}

/// False if `to` exists.
bool rename_if_free(const std::string& from, const std::string& to) {
    int error = ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0
                    ? 0
                    : errno;
    // NFS, Lustre and BeeGFS refuse that flag. A hard link fails on a taken name too.
    if (error == EINVAL || error == ENOSYS) {
        error = ::link(from.c_str(), to.c_str()) == 0 ? 0 : errno;
        // The result proves little: NFS may fail a request that it has carried out and repeated,
        // and BeeGFS may make a symbolic link, which only reserves the name.
        if (is_hard_link(from, to)) {
            ::unlink(from.c_str());
            return true;
        }
        // Some mounts have no links. There, a job that starts at the same moment goes unnoticed.
        if (error == EPERM || error == EXDEV || error == EOPNOTSUPP || error == ENOSYS) {
            struct stat taken {};
            error = ::lstat(to.c_str(), &taken) == 0 ? EEXIST : 0;
        }
        if (error == 0 && ::rename(from.c_str(), to.c_str()) != 0) {
            error = errno;
        }
    }
    if (error != 0 && error != EEXIST) {
        raise_errno(error, "give the file its name");
    }
    return error == 0;
}

/// Copies the owner, the group, the mode and the access list, as far as this user may.
void copy_permissions(const std::string& from, const std::string& to) {
    struct stat old {};
    if (::stat(from.c_str(), &old) != 0) {
        return;
    }
    const bool same_group = ::chown(to.c_str(), old.st_uid, old.st_gid) == 0 ||
                            ::chown(to.c_str(), static_cast<uid_t>(-1), old.st_gid) == 0;
    constexpr const char* acl_name = "system.posix_acl_access";
    std::vector<char> acl(XATTR_SIZE_MAX);
    const ssize_t acl_bytes = ::getxattr(from.c_str(), acl_name, acl.data(), acl.size());
    if (acl_bytes > 0) {
        ::setxattr(to.c_str(), acl_name, acl.data(), static_cast<std::size_t>(acl_bytes), 0);
    }
    // Another group gets what everyone had. A file system without modes may refuse the call.
    const mode_t group = same_group ? old.st_mode & S_IRWXG : (old.st_mode & S_IRWXO) << 3;
    ::chmod(to.c_str(), (old.st_mode & (S_IRWXU | S_IRWXO)) | group);
}

}  // namespace

std::string resolved(const std::string& path) {
    std::error_code error;
    const std::filesystem::path target = std::filesystem::is_symlink(path, error)
                                             ? std::filesystem::weakly_canonical(path, error)
                                             : std::filesystem::path();
    return target.empty() ? path : target.string();
}

std::string directory_of(const std::string& path) {
    const std::filesystem::path parent = std::filesystem::path(resolved(path)).parent_path();
    return parent.empty() ? "." : parent.string();
}

bool publish(const std::string& temporary, const std::string& path, bool replace) {
    if (rename_if_free(temporary, path)) {
        return true;
    }
    if (!replace) {
        return false;
    }
    // Holding the old file's lock keeps a second job from replacing it at the same time.
    std::optional<PosixFile> old;
    if (::access(path.c_str(), R_OK | W_OK) == 0) {
        old.emplace(path, PosixFile::Access::update).lock(true);
        struct stat locked {};
        struct stat named {};
        if (::fstat(old->descriptor(), &locked) == 0 && ::stat(path.c_str(), &named) == 0 &&
            locked.st_ino != named.st_ino) {
            raise(ErrorCode::busy, "another job has just replaced it");
        }
    }
    copy_permissions(path, temporary);
    if (::rename(temporary.c_str(), path.c_str()) != 0) {
        raise_errno(errno, "replace the file");
    }
    return true;
}

}  // namespace hlog::io
