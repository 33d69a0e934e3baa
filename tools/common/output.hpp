#pragma once

#include <cstdio>
#include <filesystem>
#include <iterator>
#include <memory>
#include <string>

#include <fmt/format.h>

namespace hlog::tool {

/// Buffered text. A write that fails raises an error that names the destination.
/// What has not been flushed is dropped.
class Output {
public:
    /// Standard output.
    Output() = default;

    /// Creates or truncates a file.
    explicit Output(const std::filesystem::path& path);

    /// For appending to directly. Call `flush_if_full` now and then.
    std::string& buffer() { return buffer_; }

    template <class... Args>
    void print(fmt::format_string<Args...> format, Args&&... args) {
        fmt::format_to(std::back_inserter(buffer_), format, std::forward<Args>(args)...);
        flush_if_full();
    }

    void flush_if_full() {
        if (buffer_.size() >= full_bytes) {
            flush();
        }
    }

    void flush();

    /// Flushes, and closes a file. Nothing may be written afterwards.
    void close();

private:
    static constexpr std::size_t full_bytes = 64 << 10;

    [[noreturn]] void fail() const;

    std::string name_ = "standard output";
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{stdout, std::fflush};
    std::string buffer_;
};

}  // namespace hlog::tool
