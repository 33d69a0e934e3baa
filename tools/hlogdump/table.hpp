#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hlogdump/rows.hpp"

namespace hlog::dump {

/// A cell for reading: terminal-safe, floats to 6 digits, and "-" for nothing.
std::string display(const Cell& cell);

/// The width of standard output, if it is a terminal.
std::optional<std::size_t> terminal_width();

/// Aligned columns under a heading. The first rows are held back to find the widths, which
/// later rows can only widen.
class Table : public RowWriter {
public:
    Table(tool::Output& out, std::vector<Heading> headings);

    void write(std::span<const Cell> cells) override;
    void write(std::initializer_list<Cell> cells) { write({cells.begin(), cells.size()}); }
    void flush() override;

    /// If all rows were held back and are wider than the terminal, they come in panels that
    /// each repeat the first column.
    void finish() override;

private:
    using Row = std::vector<std::string>;

    void hold(Row row);
    void print_panel(std::size_t first, std::size_t end);
    void print_row(const Row& row, std::size_t first, std::size_t end);

    tool::Output& out_;
    std::vector<Heading> headings_;
    std::vector<std::size_t> widths_;
    std::vector<Row> held_;
    std::size_t held_bytes_ = 0;
    std::size_t heading_rows_ = 0;
    bool streaming_ = false;
};

}  // namespace hlog::dump
