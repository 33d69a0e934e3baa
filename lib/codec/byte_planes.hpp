#pragma once

// Plane k of some values holds byte k of each.

#include <array>
#include <cstddef>

namespace hlog::codec {

/// `width` is 1, 2, 4 or 8. Plane k starts at `planes + k * count`.
void split_planes(const std::byte* values, std::size_t count, std::size_t width, std::byte* planes);

void join_planes(const std::array<const std::byte*, 8>& planes, std::size_t count,
                 std::size_t width, std::byte* values);

}  // namespace hlog::codec
