#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/layout.hpp"

namespace hlog::write {

/// Finds the stable order of records by key. Keeps its memory from block to block.
class KeySorter {
public:
    /// Row numbers in key order, valid until the next call. All keys lie from `min` to `max`.
    std::span<const std::uint32_t> order(std::span<const std::byte> records, const Layout& layout,
                                         std::uint64_t min, std::uint64_t max);

private:
    std::vector<std::uint32_t> prefixes_;
    std::vector<std::uint32_t> scratch_;
    std::vector<std::uint32_t> rows_;
};

}  // namespace hlog::write
