#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <hlog/scan.hpp>
#include <hlog/schema.hpp>

#include "common/cell.hpp"
#include "common/output.hpp"

namespace hlog::tool {

/// Appends `text` as one cell, quoted as RFC 4180 has it. Two changes keep it text, and both
/// can be undone:
/// - `\xNN` stands for what is not printable (but tabs and line feeds), and for the backslash of
///   a `\x` in the text itself;
/// - an apostrophe goes before a start that a spreadsheet would take for a formula, and before a
///   leading apostrophe.
void append_csv_text(std::string& out, std::string_view text);

/// Writes a line of column names, and then a line for each record.
class CsvWriter {
public:
    /// `out` and the columns' schema must outlive the writer.
    CsvWriter(Output& out, std::vector<Column> columns);

    void write(const Chunk& chunk);

private:
    Output& out_;
    std::vector<Column> columns_;
    EnumNames enum_names_;
};

}  // namespace hlog::tool
