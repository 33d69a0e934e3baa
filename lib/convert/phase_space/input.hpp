#pragma once

/// Reading the bytes, lines and numbers of a phase space.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/message.hpp"

namespace hlog::convert::phase_space {

/// Refuses a file for what it holds.
template <class... Parts>
[[noreturn]] void refuse_content(const Parts&... parts) {
    raise(ErrorCode::not_a_log, parts...);
}

/// A stream that can seek, read through a buffer. A view lasts until the next call.
class Input {
public:
    explicit Input(std::unique_ptr<std::istream> stream);

    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] std::uint64_t offset() const { return offset_; }
    void seek(std::uint64_t offset) { offset_ = offset; }

    /// The next `count` bytes, or as many as there are.
    std::string_view bytes(std::size_t count);

    /// The next line, without its LF, CR LF or CR. Absent at the end. Refuses one of over 64 KiB,
    /// and UTF-16. Leaves out a UTF-8 byte order mark.
    std::optional<std::string_view> line();

private:
    /// All that is buffered from `offset_` on: at least `count` bytes, if the stream has them.
    std::string_view ahead(std::size_t count);

    std::unique_ptr<std::istream> stream_;
    std::uint64_t size_ = 0;
    std::uint64_t offset_ = 0;
    std::string buffer_;
    std::uint64_t buffer_offset_ = 0;
};

/// The lines of a header. Refuses one of over 1 MiB.
std::vector<std::string> header_lines(Input header);

/// The whole of `text` as a decimal number, which may start with a plus.
std::optional<double> real_in(std::string_view text);

/// Likewise for a count, which may be written as 5e4. Otherwise refuses it, as the header's `what`.
std::uint64_t count_in(std::string_view text, std::string_view what);

/// Takes numbers off the front of a binary record, which must hold them.
class Unpacker {
public:
    Unpacker(std::string_view record, std::endian order) : next_(record.data()), order_(order) {}

    template <class Number>
    Number take() {
        std::array<char, sizeof(Number)> bytes{};
        std::memcpy(bytes.data(), next_, bytes.size());
        next_ += bytes.size();
        if (order_ != std::endian::native) {
            std::ranges::reverse(bytes);
        }
        return std::bit_cast<Number>(bytes);
    }

private:
    const char* next_;
    std::endian order_;
};

}  // namespace hlog::convert::phase_space
