#pragma once

// The payload of a block in a log of several tables: a directory, a section for each table, and
// the IDs of the histories.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "format/block.hpp"

namespace hlog::format {

inline constexpr std::uint64_t most_listed_histories = most_empty_ids;

struct Section {
    Codec codec = Codec::raw;
    std::span<std::byte> bytes{};
};

struct Sections {
    /// The histories for which each section has a length. The rest are unnamed, and have no record.
    std::uint64_t listed = 0;
    std::vector<Section> tables{};
    std::vector<IdRun> ids{};  ///< Of the listed histories, if there is a key.
};

/// What comes before the sections' bytes.
void encode_directory(Encoder& out, const Sections& sections);

/// Makes `sections` point into `payload`. `summary` is that of all tables.
void decode_sections(std::span<std::byte> payload, const Summary& summary, const Layout& layout,
                     Sections& sections);

/// Turns what follows a section's records into the trailer that a log of this table alone would
/// have. `summary` is the table's.
void decode_section_trailer(ByteView bytes, const Summary& summary, const Sections& sections,
                            Trailer& trailer);

}  // namespace hlog::format
