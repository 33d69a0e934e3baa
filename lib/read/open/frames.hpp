#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "format/frame.hpp"
#include "io/file.hpp"

namespace hlog::read {

/// Finds and reads the frames of one log.
class Frames {
public:
    using Visit = std::function<void(std::uint64_t offset, const format::FrameHeader& header)>;

    Frames(const io::File& file, const format::FileId& id) : file_(&file), id_(id) {}

    /// Absent unless an intact header is there.
    [[nodiscard]] std::optional<format::FrameHeader> header_at(std::uint64_t offset) const;

    /// Raises `ErrorCode::damaged` unless an intact header of this kind is there.
    [[nodiscard]] format::FrameHeader expect(std::uint64_t offset, format::Kind kind) const;

    /// Reads the payload and up to a page of padding into `out`. Raises `ErrorCode::damaged`.
    void read_payload(std::uint64_t offset, const format::FrameHeader& header, std::byte* out,
                      bool checksum) const;

    [[nodiscard]] Bytes payload(std::uint64_t offset, const format::FrameHeader& header) const;

    /// Visits the intact headers that start from `from` up to `to`, in order.
    ///
    /// A remote file system cannot skip holes, so there, pass `extent_bytes` if the range's writers
    /// filled extents of that size, and a frame is due at `from`. Blank pages where one is due then
    /// end an extent. That overlooks only frames behind a write that never arrived, or behind
    /// damage.
    void scan(std::uint64_t from, std::uint64_t to, const Visit& visit,
              std::uint64_t extent_bytes = 0) const;

private:
    [[nodiscard]] bool is_blank(std::uint64_t offset) const;
    [[nodiscard]] std::uint64_t next_magic(std::uint64_t from, std::uint64_t to) const;

    const io::File* file_;
    format::FileId id_;
};

/// Up to `count` bytes: fewer at the end of the file.
Bytes read_bytes(const io::File& file, std::uint64_t offset, std::size_t count);

}  // namespace hlog::read
