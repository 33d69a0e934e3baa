#pragma once

#include <atomic>
#include <string>

#include "io/posix_file.hpp"

namespace hlog::io {

/// Writes past the page cache, with `O_DIRECT`. If the file system refuses that, at opening or in
/// any write, this goes on as a plain `PosixFile`.
class DirectFile final : public PosixFile {
public:
    /// The file exists.
    explicit DirectFile(const std::string& path);
    ~DirectFile() override;

    /// The offset, the address and the size should be multiples of 4 KiB.
    void write(std::uint64_t offset, std::span<const std::byte> bytes) override;
    [[nodiscard]] bool is_direct() const override { return accepted_; }

private:
    int direct_;  ///< A second descriptor, or -1.
    std::atomic<bool> accepted_;
};

}  // namespace hlog::io
