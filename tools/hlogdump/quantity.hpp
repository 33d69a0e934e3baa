#pragma once

#include <optional>
#include <string>

#include <hlog/reader.hpp>

namespace hlog::dump {

/// What --hist or --weight names: a column, or else an expression.
struct Quantity {
    Quantity(const Reader& reader, std::string typed);

    /// "E [eV]", terminal-safe.
    [[nodiscard]] std::string label() const;

    std::string text;
    std::string expression;  ///< `text`, with a column's name in backquotes.
    std::optional<Column> column;
    /// An expression has one only where that is certain, as for `sum(dE * (cell == 2))`.
    std::string unit;
};

}  // namespace hlog::dump
