#pragma once

// The content of an index frame.

#include <cstddef>
#include <span>
#include <vector>

#include "format/summary.hpp"

namespace hlog::format {

/// The header fields and the payload of an index frame. The entries' ID lists are in the fields.
struct IndexContent {
    Bytes fields;
    Bytes payload;
};

/// No more than this comes before the first ID list of an index frame.
inline constexpr std::size_t index_header_bytes = 120;

/// No more than this is added to an index frame by `entry`.
std::size_t bytes_in_index(const Entry& entry, const Layout& layout);

/// The size of an index frame that has room for three entries: 16 KiB, unless there are many
/// tables.
std::uint64_t least_index_bytes(const Layout& layout);

/// Leaves the ID lists out if they would lengthen the frame by more than 2% of their blocks.
IndexContent encode_index(std::span<const Entry> entries, const Layout& layout);

/// Raises `ErrorCode::damaged`.
std::vector<Entry> decode_index(ByteView fields, ByteView payload, const Layout& layout);

}  // namespace hlog::format
