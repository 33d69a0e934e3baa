#pragma once

/// From a NumPy dtype to a schema, and from the one's bytes to the other's.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <hlog/schema.hpp>

#include "convert/python_literal.hpp"

namespace hlog::convert {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// A dtype or one of its fields, as the file lays it out.
struct NpyType {
    enum class Coding : std::uint8_t { plain, boolean, half, ucs4, structure };

    Field field{};  ///< What it becomes; `members` stand for its nested fields.
    Coding coding = Coding::plain;
    bool swapped = false;
    std::size_t offset = 0;  ///< In the enclosing structure.
    std::size_t bytes = 0;   ///< Of one element.
    std::size_t elements = 1;
    std::vector<NpyType> members{};

    /// The structure that a header's `descr` stands for. A plain type becomes its one field,
    /// "value", with `plain_shape`. Refuses what a log cannot hold, by the field's name.
    static NpyType parse(const Literal& descr, const std::vector<std::uint64_t>& plain_shape);

    /// The packed schema of a structure.
    [[nodiscard]] Schema schema() const;

    /// Whether the file's bytes are already those of the schema.
    [[nodiscard]] bool is_packed_native() const;

    /// Converts `count` elements, and returns the end of what it wrote.
    std::byte* decode(const std::byte* in, std::size_t count, std::byte* out) const;
};

/// A tuple of whole numbers, or just one.
std::vector<std::uint64_t> parse_npy_shape(const Literal& shape);

}  // namespace hlog::convert
