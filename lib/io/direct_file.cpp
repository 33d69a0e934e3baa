#include "io/direct_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace hlog::io {

DirectFile::DirectFile(const std::string& path)
    : PosixFile(path, Access::update),
      direct_(::open(path.c_str(), O_WRONLY | O_DIRECT | O_CLOEXEC)),
      accepted_(direct_ >= 0) {}

DirectFile::~DirectFile() {
    if (direct_ >= 0) {
        ::close(direct_);
    }
}

void DirectFile::write(std::uint64_t offset, std::span<const std::byte> bytes) {
    if (accepted_) {
        const SizeLimitGuard guard;
        const ssize_t count =
            ::pwrite(direct_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count >= 0) {
            offset += static_cast<std::size_t>(count);
            bytes = bytes.subspan(static_cast<std::size_t>(count));
        } else if (errno == EINVAL || errno == EOPNOTSUPP) {
            accepted_ = false;  // It wants a coarser alignment, or knows no direct writes.
        } else if (errno != EINTR) {
            raise_errno(errno, "write");
        }
    }
    // What a short write leaves may not be aligned. This writes it, or finds the cause.
    if (!bytes.empty()) {
        PosixFile::write(offset, bytes);
    }
}

}  // namespace hlog::io
