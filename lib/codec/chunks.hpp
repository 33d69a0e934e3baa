#pragma once

// How records are cut into the chunks of a compressed block.

#include <cstddef>
#include <span>
#include <vector>

#include "model/buffer.hpp"
#include "model/layout.hpp"

namespace hlog::codec {

/// What a chunk takes of each record: one column, or a whole text or long array.
struct ChunkPlace {
    std::size_t offset = 0;
    std::size_t width = 0;   ///< Of one value: 1, 2, 4 or 8 bytes.
    std::size_t values = 1;  ///< In each record.
    bool is_float = false;

    [[nodiscard]] std::size_t bytes() const { return width * values; }
};

std::vector<ChunkPlace> chunk_places(const Layout& layout);

/// Memory that holds the values of each chunk side by side.
class Columns {
public:
    /// Makes room for `rows` of the chunks at `places`, which must outlive this use.
    void reset(std::span<const ChunkPlace> places, std::size_t rows);

    /// Aligned for any value. `slack_bytes` after the values may be read and overwritten.
    [[nodiscard]] std::byte* operator[](std::size_t chunk) const { return starts_[chunk]; }
    static constexpr std::size_t slack_bytes = 64;

    void take_from(const std::byte* records, std::size_t record_bytes) const;
    void put_into(std::byte* records, std::size_t record_bytes) const;

private:
    template <bool ToRecords, class Byte>
    void transpose(Byte* records, std::size_t record_bytes) const;

    std::span<const ChunkPlace> places_;
    std::size_t rows_ = 0;
    std::vector<std::byte*> starts_;
    Buffer storage_;
};

}  // namespace hlog::codec
