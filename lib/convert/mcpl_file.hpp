#pragma once

/// What reading and writing MCPL share.

#include <mcpl.h>

#include <array>
#include <filesystem>
#include <string_view>

#include <hlog/schema.hpp>

#include "analysis/stat_sums.hpp"

namespace hlog::convert {

/// The attributes that hold an MCPL header. The options are there only if they are on.
namespace mcpl_attribute {
inline constexpr const char* source = "mcpl.source";
inline constexpr std::string_view comment = analysis::mcpl_comment_prefix;
inline constexpr std::string_view blob = "mcpl.blob.";  ///< And its key.
inline constexpr const char* single_precision = "mcpl.single_precision";
inline constexpr const char* polarisation = "mcpl.polarisation";
inline constexpr const char* userflags = "mcpl.userflags";
inline constexpr const char* universal_pdgcode = "mcpl.universal_pdgcode";
inline constexpr const char* universal_weight = "mcpl.universal_weight";
inline constexpr std::array<std::string_view, 5> options = {
    single_precision, polarisation, userflags, universal_pdgcode, universal_weight};
}  // namespace mcpl_attribute

/// The fields of `mcpl_particle_t`, where they lie in it, in the order in which mcpltool has them.
const Schema& mcpl_schema();

/// From now on MCPL raises `hlog::Error`, where it would end the process.
void make_mcpl_throw();

/// Refuses a file whose sizes do not add up. MCPL would abort on some, allocate whatever others
/// ask for, and read a cut-off one as far as it goes.
void require_whole_mcpl(const std::filesystem::path& path);

}  // namespace hlog::convert
