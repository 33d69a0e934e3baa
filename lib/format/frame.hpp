#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "format/bytes.hpp"
#include "format/checksum.hpp"
#include "format/file_id.hpp"

namespace hlog::format {

enum class Kind : std::uint16_t { block = 1, index, marker, run_start, footer };

inline constexpr Magic frame_magic = 0x454D4152464C4889;
inline constexpr std::size_t common_header_bytes = 104;
inline constexpr std::uint64_t largest_payload = (std::uint64_t{1} << 30) + (1 << 20);
inline constexpr std::uint64_t largest_index = 1 << 20;

/// What a writer has done so far.
struct WriterProgress {
    std::uint64_t writer = 0;
    std::uint64_t sequence = 0;
    std::uint64_t synced = 0;
    std::uint64_t open_batch = 0;
};

struct FrameHeader {
    Kind kind = Kind::marker;
    bool required = false;
    std::uint64_t offset = 0;  ///< 0 if the writer does not know it.
    std::uint64_t payload_bytes = 0;
    std::uint64_t payload_checksum = 0;
    std::uint64_t run = 0;
    WriterProgress progress{};
    Bytes fields{};  ///< Those of the kind.

    [[nodiscard]] std::uint64_t header_bytes() const { return common_header_bytes + fields.size(); }
    [[nodiscard]] std::uint64_t frame_bytes() const { return pad(header_bytes() + payload_bytes); }
};

/// Makes a frame around `payload`, in place: the header goes before it and the padding after it,
/// and both must have room. Sets the payload's size and checksum in `header`.
ByteView wrap_frame(FrameHeader& header, const FileId& id, std::span<std::byte> payload);

/// Makes a frame around a copy of `payload`.
Bytes make_frame(FrameHeader header, const FileId& id, ByteView payload);

/// From the first bytes of a frame: its header's size, if it has the magic and a possible one.
std::optional<std::size_t> declared_frame_header_bytes(ByteView start);

/// `bytes` is a whole header, found at `offset`. Absent unless it is intact.
std::optional<FrameHeader> decode_frame_header(ByteView bytes, const FileId& id,
                                               std::uint64_t offset);

}  // namespace hlog::format
