#pragma once

// A block's header fields, and the trailer that follows its records.

#include <cstdint>
#include <span>
#include <vector>

#include <hlog/scan.hpp>

#include "format/bytes.hpp"
#include "format/frame.hpp"
#include "format/summary.hpp"
#include "model/layout.hpp"

namespace hlog::format {

inline constexpr std::uint64_t most_empty_ids = 1 << 20;

/// How a payload holds the records and the trailer.
enum class Codec : std::uint32_t { raw, columns, rows };

struct BlockFields {
    std::uint64_t part = 0;
    std::uint64_t next = 0;
    std::uint64_t total_bytes = 0;
    Summary summary{};
    Codec codec = Codec::raw;
};

/// The size of the block headers that this library writes: records start on a cache line.
std::size_t block_header_bytes(const Layout& layout);

Bytes encode(const BlockFields& fields, const Layout& layout);
BlockFields decode_block_fields(const FrameHeader& header, const Layout& layout);

/// How a block's records make histories.
struct Trailer {
    std::vector<std::uint32_t> lengths;  ///< Empty if all are 1.
    std::vector<IdRun> empty;
};

void encode(Encoder& out, const Trailer& trailer);
void decode_trailer(ByteView bytes, const Summary& summary, Trailer& trailer);

/// Converts records between this machine's byte order and the file's, either way.
void swap_if_big_endian(std::span<std::byte> records, const Layout& layout);

}  // namespace hlog::format
