#include "analysis/projection.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "model/precision.hpp"

namespace hlog::analysis {
namespace {

/// `Bytes` is a constant for the usual sizes, which turns each copy into one move.
template <class Bytes>
void copy_strided(const std::byte* from, std::size_t from_stride, std::byte* to,
                  std::size_t to_stride, std::size_t count, Bytes bytes) {
    for (std::size_t i = 0; i < count; ++i) {
        std::memcpy(to + i * to_stride, from + i * from_stride, bytes);
    }
}

}  // namespace

std::vector<Stretch> stretches_of(const Schema& schema, std::string_view name) {
    std::vector<Stretch> stretches;
    for (const Column& column : schema.columns(name)) {
        const Field& field = *column.field;
        if (!stretches.empty()) {
            Stretch& last = stretches.back();
            if (last.field->type == field.type && last.field->size == field.size &&
                last.offset + last.columns * field.size == column.offset) {
                ++last.columns;
                continue;
            }
        }
        stretches.push_back({&field, column.offset, 1});
    }
    return stretches;
}

Projection::Projection(const Schema& packed, std::span<const std::string> names)
    : source_(packed), names_(names.begin(), names.end()) {
    if (names.empty()) {
        add({0, packed.record_bytes()});
    }
    for (const std::string& name : names) {
        for (const Stretch& stretch : stretches_of(packed, name)) {
            add({stretch.offset, stretch.columns * stretch.field->size});
        }
    }
}

void Projection::add(Slice slice) {
    record_bytes_ += slice.bytes;
    if (!slices_.empty() && slices_.back().offset + slices_.back().bytes == slice.offset) {
        slices_.back().bytes += slice.bytes;
    } else {
        slices_.push_back(slice);
    }
}

Schema Projection::schema() const {
    if (names_.empty()) {
        return source_;
    }
    std::vector<Field> fields;
    for (const std::string& name : names_) {
        const auto whole = std::find_if(source_.fields().begin(), source_.fields().end(),
                                        [&](const Field& field) { return field.name == name; });
        if (whole != source_.fields().end()) {
            fields.push_back(*whole);
            continue;
        }
        for (const Column& column : source_.columns(name)) {
            Field& part = fields.emplace_back(*column.field);
            part.name = column.name;
            part.shape.clear();
        }
    }
    for (Field& field : fields) {
        field.offset = Field::after_previous;
    }
    return Schema(std::move(fields));
}

std::vector<std::byte> Projection::kept_bits_by_byte(const Precision& source) const {
    const Bytes marks = mark_bits(source_, kept_bits(source_, source));
    Bytes scratch;
    const std::span<const std::byte> chosen = (*this)(marks, scratch);
    return {chosen.begin(), chosen.end()};
}

Precision Projection::precision(const Precision& source) const {
    const Schema chosen = schema();
    return precision_of(chosen, marked_bits(chosen, kept_bits_by_byte(source)));
}

Scan Projection::scan(const Reader& reader, const Query& query) const {
    std::vector<Column> columns;
    for (const std::string& name : names_) {
        const std::vector<Column> more = source_.columns(name);
        columns.insert(columns.end(), more.begin(), more.end());
    }
    return names_.empty() ? reader.scan(query) : reader.scan(query, columns);
}

std::span<const std::byte> Projection::operator()(std::span<const std::byte> records,
                                                  std::vector<std::byte>& scratch) const {
    const std::size_t stride = source_.record_bytes();
    if (slices_.size() == 1 && record_bytes_ == stride) {
        return records;
    }
    const std::size_t count = records.size() / stride;
    if (count == 0) {
        return {};
    }
    scratch.resize(count * record_bytes_);
    std::byte* to = scratch.data();
    for (const Slice& slice : slices_) {
        const auto copy = [&](auto bytes) {
            copy_strided(records.data() + slice.offset, stride, to, record_bytes_, count, bytes);
        };
        if (slice.bytes == 4) {
            copy(std::integral_constant<std::size_t, 4>());
        } else if (slice.bytes == 8) {
            copy(std::integral_constant<std::size_t, 8>());
        } else {
            copy(slice.bytes);
        }
        to += slice.bytes;
    }
    return scratch;
}

}  // namespace hlog::analysis
