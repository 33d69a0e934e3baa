#pragma once

/// Rows of cells in each of the three formats.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/cell.hpp"
#include "common/output.hpp"

namespace hlog::dump {

using tool::Cell;

enum class Format : std::uint8_t { table, csv, jsonl };

/// Only a table shows more than the name.
struct Heading {
    std::string name;
    std::string unit{};
    bool left_aligned = false;
    std::size_t least_width = 0;
};

class RowWriter {
public:
    virtual ~RowWriter() = default;

    /// One cell for each heading.
    virtual void write(std::span<const Cell> cells) = 0;

    /// Hands over what is held back; more rows may follow.
    virtual void flush() {}

    /// Hands over what is held back, after the last row.
    virtual void finish() {}
};

/// `out` must outlive the writer.
std::unique_ptr<RowWriter> make_row_writer(Format format, tool::Output& out,
                                           std::vector<Heading> headings);

}  // namespace hlog::dump
