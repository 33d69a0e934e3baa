#include "codec/chunks.hpp"

#include <algorithm>
#include <cstring>

#include "format/bytes.hpp"

namespace hlog::codec {
namespace {

constexpr std::size_t longest_split_array = 16;

/// `Bytes` is 0 if it is only known as `bytes`.
template <bool ToRecords, std::size_t Bytes, class Byte>
void copy_strided(std::byte* column, Byte* records, std::size_t stride, std::size_t rows,
                  std::size_t bytes) {
    bytes = Bytes != 0 ? Bytes : bytes;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < rows; ++row, records += stride) {
        if constexpr (ToRecords) {
            std::memcpy(records, column + row * bytes, bytes);
        } else {
            std::memcpy(column + row * bytes, records, bytes);
        }
    }
}

}  // namespace

std::vector<ChunkPlace> chunk_places(const Layout& layout) {
    std::vector<ChunkPlace> places;
    for_each_leaf(layout.schema.fields(), 0, [&places](const Field& field, std::size_t offset) {
        const std::size_t elements = field.elements();
        if (field.type == Type::text) {
            places.push_back({offset, 1, elements * field.size});
        } else if (elements > longest_split_array) {
            places.push_back({offset, field.size, elements, is_float(field.type)});
        } else {
            for (std::size_t i = 0; i < elements; ++i) {
                places.push_back({offset + i * field.size, field.size, 1, is_float(field.type)});
            }
        }
    });
    return places;
}

void Columns::reset(std::span<const ChunkPlace> places, std::size_t rows) {
    const auto room = [rows](const ChunkPlace& place) {
        return format::round_up(rows * place.bytes() + slack_bytes, 32);
    };
    std::size_t total = 0;
    for (const ChunkPlace& place : places) {
        total += room(place);
    }
    storage_.reserve(total);
    places_ = places;
    rows_ = rows;
    starts_.clear();
    std::byte* next = storage_.data();
    for (const ChunkPlace& place : places) {
        starts_.push_back(next);
        next += room(place);
    }
}

template <bool ToRecords, class Byte>
void Columns::transpose(Byte* records, std::size_t record_bytes) const {
    // Each chunk in turn passes over a stretch of records that stays in the L1 cache.
    const std::size_t stretch = std::max<std::size_t>((8 << 10) / record_bytes / 8, 1) * 8;
    for (std::size_t row = 0; row < rows_; row += stretch) {
        const std::size_t rows = std::min(stretch, rows_ - row);
        for (std::size_t chunk = 0; chunk < places_.size(); ++chunk) {
            const std::size_t bytes = places_[chunk].bytes();
            const auto copy = bytes == 8   ? copy_strided<ToRecords, 8, Byte>
                              : bytes == 4 ? copy_strided<ToRecords, 4, Byte>
                              : bytes == 2 ? copy_strided<ToRecords, 2, Byte>
                              : bytes == 1 ? copy_strided<ToRecords, 1, Byte>
                                           : copy_strided<ToRecords, 0, Byte>;
            copy(starts_[chunk] + row * bytes, records + row * record_bytes + places_[chunk].offset,
                 record_bytes, rows, bytes);
        }
    }
}

void Columns::take_from(const std::byte* records, std::size_t record_bytes) const {
    transpose<false>(records, record_bytes);
}

void Columns::put_into(std::byte* records, std::size_t record_bytes) const {
    transpose<true>(records, record_bytes);
}

}  // namespace hlog::codec
