#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <hlog/schema.hpp>

namespace hlog {

/// Reads a value in this machine's byte order from any address.
template <class T>
T load(const std::byte* at) {
    T value;
    std::memcpy(&value, at, sizeof value);
    return value;
}

/// Calls `visit(T{})` with the C++ type of a number. A boolean is a uint8.
template <class Visit>
decltype(auto) with_number_type(Type type, Visit&& visit) {
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type.
    switch (type) {
        case Type::int8:
            return visit(std::int8_t{});
        case Type::int16:
            return visit(std::int16_t{});
        case Type::int32:
            return visit(std::int32_t{});
        case Type::int64:
            return visit(std::int64_t{});
        case Type::uint16:
            return visit(std::uint16_t{});
        case Type::uint32:
            return visit(std::uint32_t{});
        case Type::uint64:
            return visit(std::uint64_t{});
        case Type::float32:
            return visit(float{});
        case Type::float64:
            return visit(double{});
        default:
            return visit(std::uint8_t{});
    }
    // NOLINTEND(bugprone-branch-clone)
}

/// Calls `visit(field, offset)` for each field under `fields` that is not a structure, once for
/// every element of the arrays of structures above it.
template <class Visit>
void for_each_leaf(const std::vector<Field>& fields, std::size_t base, const Visit& visit) {
    for (const Field& field : fields) {
        if (field.type != Type::structure) {
            visit(field, base + field.offset);
            continue;
        }
        for (std::size_t i = 0, count = field.elements(); i < count; ++i) {
            for_each_leaf(field.fields, base + field.offset + i * field.size, visit);
        }
    }
}

}  // namespace hlog
