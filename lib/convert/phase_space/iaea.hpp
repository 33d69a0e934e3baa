#pragma once

/// What reading and writing IAEA's format share. Report INDC(NDS)-0484 defines it.

#include <array>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "convert/export.hpp"
#include "convert/particle_codes.hpp"

namespace hlog::convert::phase_space {

/// In the order of $RECORD_CONTENTS, which goes on with the numbers of extra floats and longs.
inline constexpr std::array<std::string_view, 7> iaea_columns = {"X", "Y", "Z",     "U",
                                                                 "V", "W", "Weight"};

struct IaeaKind {
    std::int32_t pdgcode;
    std::string_view block;  ///< Where the header counts them.
};

/// A record's type is 1 more than its index here, and negative if w is.
inline constexpr std::array<IaeaKind, 5> iaea_kinds = {{{pdg::photon, "PHOTONS"},
                                                        {pdg::electron, "ELECTRONS"},
                                                        {pdg::positron, "POSITRONS"},
                                                        {pdg::neutron, "NEUTRONS"},
                                                        {pdg::proton, "PROTONS"}}};

/// The fields of extra floats and longs, by their type in the header. Those of type 0 are
/// numbered: extra_float_0, extra_float_1.
inline constexpr std::array<std::string_view, 4> iaea_floats = {"extra_float_", "xlast", "ylast",
                                                                "zlast"};
inline constexpr std::array<std::string_view, 8> iaea_longs = {
    "extra_long_", "", "latch", "ilb5", "ilb4", "ilb3", "ilb2", "ilb1"};
/// The type of the long that counts the histories since the record before. It is no field.
inline constexpr std::uint64_t iaea_history_increment = 1;

/// The blocks that describe the simulation. Each becomes an attribute, such as "iaea.title".
inline constexpr std::array<std::string_view, 19> iaea_descriptions = {
    "IAEA_INDEX",
    "TITLE",
    "TRANSPORT_PARAMETERS",
    "MACHINE_TYPE",
    "MONTE_CARLO_CODE_VERSION",
    "GLOBAL_PHOTON_ENERGY_CUTOFF",
    "GLOBAL_PARTICLE_ENERGY_CUTOFF",
    "COORDINATE_SYSTEM_DESCRIPTION",
    "BEAM_NAME",
    "FIELD_SIZE",
    "NOMINAL_SSD",
    "MC_INPUT_FILENAME",
    "VARIANCE_REDUCTION_TECHNIQUES",
    "INITIAL_SOURCE_DESCRIPTION",
    "PUBLISHED_REFERENCE",
    "AUTHORS",
    "INSTITUTION",
    "LINK_VALIDATION",
    "ADDITIONAL_NOTES"};

/// A block of hlog's own, which other readers pass over. It says that each particle is marked as
/// a new history only because they need marks.
inline constexpr std::string_view iaea_ungrouped_block = "HLOG_GROUPING_UNKNOWN";

/// Writes both files whole. Its errors leave it to the caller to name them.
void write_iaea(Export& job, const std::filesystem::path& data,
                const std::filesystem::path& header);

}  // namespace hlog::convert::phase_space
