#pragma once

#include <span>
#include <vector>

#include <hlog/scan.hpp>
#include <hlog/schema.hpp>

#include "common/cell.hpp"
#include "common/output.hpp"

namespace hlog::tool {

/// Writes one line. Text is quoted as RFC 4180 has it. Two changes keep it text, and both can be
/// undone:
/// - `\xNN` stands for what is not printable (but tabs and line feeds), and for the backslash of
///   a `\x` in the text itself;
/// - an apostrophe goes before a start that a spreadsheet would take for a formula, and before a
///   leading apostrophe.
void write_csv_row(Output& out, std::span<const Cell> cells);

/// Writes a line of column names, and then a line for each record.
class CsvWriter {
public:
    /// `out` and the columns' schema must outlive the writer.
    CsvWriter(Output& out, const std::vector<Column>& columns);

    void write(const Chunk& chunk);

private:
    Output& out_;
    RowReader rows_;
};

}  // namespace hlog::tool
