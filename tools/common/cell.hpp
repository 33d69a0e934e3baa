#pragma once

/// Values as a person or a script is shown them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include <hlog/scan.hpp>
#include <hlog/schema.hpp>

namespace hlog::tool {

/// A `Value`, a truth, or nothing where a value is not known.
using Cell =
    std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string_view>;

Cell cell_of(const Value& value);

template <class T>
Cell cell_of(const std::optional<T>& value) {
    return value ? Cell(*value) : Cell();
}

/// Appends a cell that is not text. A float reads back exactly as a double, and never looks like
/// an integer: "1.0", "1e+22", "nan", "-inf".
void append_exact(std::string& out, const Cell& cell);

/// Gives booleans as truths, and enum values by name. The fields must outlive it.
class Namer {
public:
    Cell operator()(const Field& field, const Value& value);

private:
    std::unordered_map<const Field*, std::unordered_map<std::int64_t, std::string_view>> names_;
};

/// Turns records into rows of cells. The columns' schema must outlive it.
class RowReader {
public:
    explicit RowReader(std::vector<Column> columns)
        : columns_(std::move(columns)), cells_(columns_.size()) {}

    /// Valid until the next call, and for as long as the chunk is.
    std::span<const Cell> operator()(const Chunk& chunk, std::size_t row);

private:
    std::vector<Column> columns_;
    std::vector<Cell> cells_;
    Namer namer_;
};

}  // namespace hlog::tool
