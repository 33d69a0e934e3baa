#pragma once

// Random schemas, and records whose columns follow the patterns that compression looks for.

#include <array>
#include <cstring>
#include <string>

#include <hlog/attributes.hpp>

#include "model/layout.hpp"
#include "support/sim/random.hpp"

namespace hlog::test {

inline std::vector<Field> random_fields(sim::Random& random, bool nested) {
    std::vector<Field> fields;
    for (std::uint64_t left = random.between(1, nested ? 2 : 5); left != 0; --left) {
        Field& field = fields.emplace_back();
        field.name = "f" + std::to_string(left);
        field.type = static_cast<Type>(random.between(1, nested ? 12 : 13));
        if (random.one_in(4)) {
            field.shape = {
                field.type == Type::structure ? 2 : std::array{1U, 3U, 16U, 17U}[random.below(4)]};
        }
        if (field.type == Type::text) {
            field.size = random.between(1, 12);
        } else if (field.type == Type::structure) {
            field.fields = random_fields(random, true);
        }
    }
    return fields;
}

inline Schema random_schema(sim::Random& random) {
    return Schema(random_fields(random, false));
}

/// Bit patterns. As doubles, or as floats in their lower halves: zeros, infinities, NaNs with
/// payloads, subnormals and the extremes.
inline constexpr std::array<std::uint64_t, 8> awkward_bits{
    0, 0x8000000080000000, 0x7FF000007F800000, 0xFFF00000FF800000, 0x7FF000017F800001, UINT64_MAX,
    1, 0x7FEFFFFF7F7FFFFF};

/// Each column is noise, constant, a ramp, a cycle, a few or many values, or a mixture with
/// noise, and may come in runs.
inline Bytes patterned_records(sim::Random& random, const Layout& layout, std::size_t rows) {
    Bytes records(rows * layout.record_bytes);
    for (const Column& column : layout.schema.columns()) {
        const std::uint64_t pattern = random.below(7);
        const std::uint64_t run = std::array{1U, 1U, 3U, 40U}[random.below(4)];
        const std::uint64_t kinds = std::array{2U, 40U, 255U, 256U, 700U}[random.below(5)];
        const std::uint64_t base = random.next();
        const std::uint64_t step = random.below(9) - 4;
        std::uint64_t value = base;
        for (std::size_t row = 0; row < rows; ++row) {
            if (random.one_in(run)) {
                const std::uint64_t awkward = awkward_bits[random.below(awkward_bits.size())];
                value = std::array{random.next(),
                                   base,
                                   value + step,
                                   row % kinds * base,
                                   random.below(kinds) * base,
                                   awkward,
                                   random.one_in(2) ? awkward : random.next()}[pattern];
            }
            std::memcpy(&records[row * layout.record_bytes + column.offset], &value,
                        std::min(sizeof value, column.field->size));
        }
    }
    return records;
}

}  // namespace hlog::test
