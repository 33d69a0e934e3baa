#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <hlog/reader.hpp>

#include "model/unit.hpp"

namespace hlog::analysis {

/// The unit of the column at `offset`: its own, or else that of the nearest structure around it.
inline std::string_view unit_at(const std::vector<Field>& fields, std::size_t offset) {
    for (const Field& field : fields) {
        if (field.offset <= offset && offset < field.offset + field.size * field.elements()) {
            const auto own = unit_at(field.fields, (offset - field.offset) % field.size);
            return own.empty() ? field.unit : own;
        }
    }
    return {};
}

/// Refuses to read the columns of `name` as `unit` if the log has one of them in another.
inline void require_column_units(const Reader& reader, const std::string& name,
                                 std::string_view unit) {
    if (unit.empty()) {
        return;
    }
    for (const Column& column : reader.schema().columns(name)) {
        with_context(reader.path(), [&] {
            require_unit(column.name, unit_at(reader.schema().fields(), column.offset), unit);
        });
    }
}

}  // namespace hlog::analysis
