#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/precision.hpp>

#include "model/layout.hpp"

namespace hlog {

/// A precision as a file holds it: the bits kept by each float field, in the schema's order.
/// Empty if all keep every bit.
using KeptBits = std::vector<std::uint8_t>;

/// Raises if `precision` names no float field, or its bits are out of range.
KeptBits kept_bits(const Schema& schema, const Precision& precision);

/// The lower of the two for each field.
KeptBits coarser(const KeptBits& a, const KeptBits& b);

/// Names each top-level field that is rounded or, if its floats differ, each of those.
Precision precision_of(const Schema& schema, const KeptBits& kept);

// The same for a log, whose kept bits are those of its tables in turn. Where there are several, a
// name may start with a table's, as in "hits" or "hits.E".

KeptBits kept_bits(const TableSchemas& tables, const Precision& precision);
Precision precision_of(const TableSchemas& tables, const KeptBits& kept);

/// One table's part of `kept`.
KeptBits kept_in_table(const TableSchemas& tables, const KeptBits& kept, std::size_t table);

/// Whether `kept` could have come from `kept_bits`.
bool is_valid(const KeptBits& kept, const TableSchemas& tables);

/// Adds `precision`, which is that of one of `tables`, to the `whole` log's.
void add_table_precision(const TableSchemas& tables, std::size_t table, const Precision& precision,
                         Precision& whole);

/// A packed record in which each byte of a float holds the bits that it keeps, and each other 0.
/// Whatever is done to records shows in this one what became of their precision.
Bytes mark_bits(const Schema& packed, const KeptBits& kept);
KeptBits marked_bits(const Schema& packed, std::span<const std::byte> marks);

/// Rounds packed records in place.
class Rounder {
public:
    Rounder() = default;
    Rounder(const Layout& layout, const KeptBits& kept);

    void operator()(std::span<std::byte> records) const;

private:
    /// Adjacent floats of one size.
    struct Floats {
        std::size_t offset;
        std::size_t count;
        std::size_t width;
        int dropped_bits;
    };

    std::size_t record_bytes_ = 0;
    std::vector<Floats> floats_;
};

}  // namespace hlog
