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
    /// In a log of several tables: the length of each history that the block lists, 0 included.
    std::vector<std::uint32_t> all_lengths{};
};

// The two parts of a trailer. Decoding adds to the end.

void encode_lengths(Encoder& out, std::span<const std::uint32_t> lengths);
void decode_lengths(Decoder& in, std::uint64_t histories, std::uint64_t records,
                    std::uint64_t least_length, std::vector<std::uint32_t>& lengths);
void encode_id_runs(Encoder& out, std::span<const IdRun> runs);
void decode_id_runs(Decoder& in, std::uint64_t count, std::vector<IdRun>& runs);

void encode(Encoder& out, const Trailer& trailer);
void decode_trailer(ByteView bytes, const Summary& summary, Trailer& trailer);

/// Converts records between this machine's byte order and the file's, either way.
void swap_if_big_endian(std::span<std::byte> records, const Layout& layout);

}  // namespace hlog::format
