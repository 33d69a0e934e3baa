#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include <hlog/reader.hpp>

namespace hlog::analysis {

/// Without `salvage`, raises `ErrorCode::damaged` if `reader` has met damage, even of a kind that
/// loses no data.
void refuse_damage(const Reader& reader, bool salvage);

/// Readers that skip damage if `salvage` is set, and otherwise raise it. However many they are,
/// they keep at most a quarter of the process's limit of files open, and open the others again by
/// name.
std::vector<Reader> open_inputs(std::span<const std::filesystem::path> paths, bool salvage);

}  // namespace hlog::analysis
