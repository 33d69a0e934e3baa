#pragma once

#include <array>
#include <cstddef>

namespace hlog::format {

/// Random, and repeated in every frame, so that the stale bytes of another file never pass.
using FileId = std::array<std::byte, 16>;

}  // namespace hlog::format
