#pragma once

#include <csignal>
#include <cstdint>
#include <mutex>
#include <string>

#include <hlog/error.hpp>
#include <hlog/export.hpp>

#include "io/file.hpp"
#include "io/owner.hpp"

namespace hlog::io {

class HLOG_API PosixFile : public File {
public:
    enum class Access : std::uint8_t {
        read,
        update,
        create,   ///< The file must not exist.
        scratch,  ///< The path is a directory; the file has no name and ends with this object.
    };

    /// Refuses anything but a regular file.
    PosixFile(const std::string& path, Access access);
    PosixFile(const PosixFile&) = delete;
    PosixFile& operator=(const PosixFile&) = delete;
    ~PosixFile() override;

    [[nodiscard]] std::uint64_t size() const override;
    [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> out) const override;
    void write(std::uint64_t offset, std::span<const std::byte> bytes) override;
    void sync() override;
    void truncate(std::uint64_t size) override;
    void close() override;
    [[nodiscard]] bool is_deleted() const override;
    [[nodiscard]] FileSystem file_system() const override;
    [[nodiscard]] std::int64_t seconds_since_write() const override;
    void send_writes_before(std::uint64_t offset) override;
    void preallocate(std::uint64_t offset, std::uint64_t bytes) override;
    void release(std::uint64_t offset, std::uint64_t bytes) override;
    void start_writeback(std::uint64_t offset, std::uint64_t bytes) override;
    void evict() const override;
    [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const override;
    [[nodiscard]] std::uint64_t stripe_bytes() const override;
    bool lock(bool first) override;
    [[nodiscard]] Liveness writer() const override;

    /// Whether calls for locks succeed, however far the locks reach.
    [[nodiscard]] bool has_locks() const;

    [[nodiscard]] int descriptor() const { return descriptor_; }

private:
    void unlock() noexcept;

    Owner owner_;
    int descriptor_ = -1;
    bool locked_ = false;
    std::mutex sync_mutex_;
    int sync_error_ = 0;
    mutable std::once_flag examined_;
    mutable FileSystem file_system_;
};

/// Raises the error that `number`, an `errno`, stands for: "cannot <action>: <cause>; <remedy>".
[[noreturn]] HLOG_API void raise_errno(int number, const std::string& action);

/// Makes the entries of a directory survive a power loss.
void sync_directory(const std::string& directory);

/// While it lives, a write of this thread's past the file-size limit fails instead of ending the
/// process with SIGXFSZ.
class HLOG_API SizeLimitGuard {
public:
    SizeLimitGuard();
    SizeLimitGuard(const SizeLimitGuard&) = delete;
    SizeLimitGuard& operator=(const SizeLimitGuard&) = delete;
    ~SizeLimitGuard();

private:
    sigset_t signal_{};
    bool blocked_ = false;
};

}  // namespace hlog::io
