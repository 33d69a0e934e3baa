#pragma once

#if __cplusplus <= 201703L
#error "hlog needs C++20: compile with -std=c++20"
#endif

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <hlog/export.hpp>

namespace hlog {

/// What one element of a field holds. The numbers are those of the file format.
enum class Type : std::uint8_t {
    int8 = 1,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float32,
    float64,
    boolean,
    text,
    structure,
};

constexpr bool is_signed(Type type) {
    return type >= Type::int8 && type <= Type::int64;
}
constexpr bool is_integer(Type type) {
    return type >= Type::int8 && type <= Type::uint64;
}
constexpr bool is_float(Type type) {
    return type == Type::float32 || type == Type::float64;
}

/// The enumerator's spelling: "int8", "float64", "boolean" and so on.
HLOG_API std::string_view to_string(Type type);

/// A name for one value of an integer field. A uint64 value is held as its bit pattern.
struct Enumerator {
    std::string name;
    std::int64_t value = 0;
};

/// How text that is shorter than its field ends in memory. A file always pads with NULs.
enum class TextPadding : std::uint8_t {
    nul,         ///< Every byte counts, and the rest is NULs (NumPy).
    terminated,  ///< Bytes after the first NUL are ignored (C and C++).
    blank,       ///< As `terminated`, and trailing blanks are ignored too (Fortran).
};

/// One named member of a record. `size`, `offset` and `padding` describe the caller's memory.
struct Field {
    static constexpr std::size_t after_previous = SIZE_MAX;

    std::string name{};
    Type type = Type::float64;
    std::vector<std::uint64_t> shape{};  ///< Row-major; empty for a scalar.
    std::string unit{};
    bool key = false;  ///< Holds the history's ID: one top-level scalar int64 or uint64 at most.
    std::vector<Enumerator> enumerators{};  ///< For integers.
    std::vector<Field> fields{};            ///< For a structure.
    /// Bytes of one element. Required for text; for a structure, 0 means no trailing padding.
    std::size_t size = 0;
    std::size_t offset = after_previous;  ///< From the start of the enclosing structure.
    TextPadding padding = TextPadding::nul;

    /// The product of `shape`.
    [[nodiscard]] HLOG_API std::size_t elements() const;
};

/// One element of a record. Booleans read as uint64; text comes without its trailing NULs.
using Value = std::variant<std::int64_t, std::uint64_t, double, std::string_view>;

/// One number or text of a record, named like `E`, `r.x`, `u[2]` or `hits[1].m[0][2]`.
/// Valid for as long as any copy of its schema lives.
struct Column {
    std::string name;
    const Field* field = nullptr;
    std::size_t offset = 0;  ///< From the start of the record.

    /// Reads this column of `record`, which needs no alignment. Text refers into `record`.
    [[nodiscard]] HLOG_API Value value(const std::byte* record) const;
};

/// The fields of a record, and where they lie in memory. Immutable, and cheap to copy.
class HLOG_API Schema {
public:
    /// Checks `fields` and fills in their sizes and offsets. `record_bytes` is the distance
    /// between records in memory; 0 means no trailing padding.
    explicit Schema(std::vector<Field> fields, std::size_t record_bytes = 0);
    explicit Schema(std::initializer_list<Field> fields, std::size_t record_bytes = 0)
        : Schema(std::vector<Field>(fields), record_bytes) {}

    [[nodiscard]] const std::vector<Field>& fields() const;
    [[nodiscard]] std::size_t record_bytes() const;

    /// The key field, or null.
    [[nodiscard]] const Field* key() const;

    /// The same fields as a file holds them: in order, with no gaps.
    [[nodiscard]] Schema packed() const;

    /// Every column, in the order of the fields.
    [[nodiscard]] std::vector<Column> columns() const;

    /// The columns of a field or a part of one: `r`, `r.x`, `u[2]`.
    /// An unknown name raises an error that suggests the nearest one.
    [[nodiscard]] std::vector<Column> columns(std::string_view name) const;

    /// The one column of that name. A name that stands for several is refused as well.
    [[nodiscard]] Column column(std::string_view name) const;

    /// The columns that have a min and a max: the first 256 that are not text.
    [[nodiscard]] std::vector<Column> bounded_columns() const;

    /// Describes the first difference in names, order, types, shapes, units, enumerators or
    /// key, as "field 'E' is float64 against float32". Layout in memory and the key's
    /// signedness are no difference.
    [[nodiscard]] std::optional<std::string> difference(const Schema& other) const;

private:
    std::shared_ptr<const Field> root_;
};

/// One table of a log. Its name is letters, digits and underscores, and starts with no digit.
struct TableSchema {
    std::string name;
    Schema schema;
};

/// The tables of a log, from 1 to 64. Either all have a key, or none has.
using TableSchemas = std::vector<TableSchema>;

}  // namespace hlog
