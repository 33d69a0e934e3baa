#pragma once

// The start of a file: two copies of the header, then two commit slots.

#include <cstdint>
#include <optional>

#include <hlog/attributes.hpp>
#include <hlog/options.hpp>
#include <hlog/schema.hpp>

#include "format/bytes.hpp"
#include "format/checksum.hpp"
#include "format/file_id.hpp"
#include "model/precision.hpp"
#include "model/tables.hpp"

namespace hlog::format {

inline constexpr Magic header_magic = 0x1A0A0D474F4C4889;
inline constexpr Magic slot_magic = 0x0A544F4C534C4889;
inline constexpr std::uint64_t largest_header = std::uint64_t{40} << 20;
inline constexpr std::size_t header_prefix_bytes = 48;
inline constexpr std::size_t slot_bytes = 512;

struct Header {
    FileId id;
    TableSchemas tables;
    Attributes attributes{};
    bool histories_known = true;
    bool grouping_known = true;
    Compression compression = Compression::none;
    KeptBits kept_bits{};
    std::uint64_t bytes = 0;  ///< Of one copy. Set by `decode_header`.
};

Bytes encode(const Header& header);

/// From a header's first `header_prefix_bytes`: its size, if it has the magic and a possible one.
std::optional<std::uint64_t> declared_header_bytes(ByteView prefix);

/// From the same: raises `ErrorCode::unsupported` for another version or checksum algorithm.
void check_version(ByteView prefix);

FileId declared_file_id(ByteView prefix);

/// `bytes` is one whole, sealed copy.
Header decode_header(ByteView bytes);

FileId decode_file_id(Decoder& in);

struct Slot {
    std::uint64_t generation = 0;
    bool closed = false;
    std::uint64_t run = 0;
    std::uint64_t run_start = 0;
    std::uint64_t footer = 0;
    std::uint64_t committed_bytes = 0;

    bool operator==(const Slot&) const = default;
};

constexpr std::uint64_t slot_offset(std::uint64_t header_bytes, std::uint64_t generation) {
    return 2 * header_bytes + generation % 2 * page_bytes;
}

constexpr std::uint64_t first_frame_offset(std::uint64_t header_bytes) {
    return 2 * header_bytes + 2 * page_bytes;
}

Bytes encode(const Slot& slot, const FileId& id);

/// Absent unless the slot is intact.
std::optional<Slot> decode_slot(ByteView bytes, const FileId& id);

}  // namespace hlog::format
