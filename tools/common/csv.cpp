#include "common/csv.hpp"

#include "common/text.hpp"

namespace hlog::tool {

namespace {

void append_text(std::string& out, std::string_view text) {
    // An empty cell is quoted because, alone in its row, it would be a blank line.
    const bool quoted = text.empty() || text.find_first_of(",;\"\t\n") != std::string_view::npos;
    if (quoted) {
        out += '"';
    }
    if (text.substr(0, 1).find_first_of("=+-@\t\n'") == 0) {
        out += '\'';
    }
    while (!text.empty()) {
        const Character character = first_character(text);
        const bool kept = character.printable() || text[0] == '\t' || text[0] == '\n';
        if (!kept || text.starts_with("\\x")) {
            append_hex_escapes(out, text.substr(0, character.bytes));
        } else {
            out += text[0] == '"' ? "\"\"" : text.substr(0, character.bytes);
        }
        text.remove_prefix(character.bytes);
    }
    if (quoted) {
        out += '"';
    }
}

}  // namespace

void write_csv_row(Output& out, std::span<const Cell> cells) {
    std::string& line = out.buffer();
    for (const Cell& cell : cells) {
        if (const auto* text = std::get_if<std::string_view>(&cell)) {
            append_text(line, *text);
        } else {
            append_exact(line, cell);
        }
        line += &cell == &cells.back() ? '\n' : ',';
    }
    out.flush_if_full();
}

CsvWriter::CsvWriter(Output& out, const std::vector<Column>& columns) : out_(out), rows_(columns) {
    std::vector<Cell> names;
    names.reserve(columns.size());
    for (const Column& column : columns) {
        names.emplace_back(std::string_view(column.name));
    }
    write_csv_row(out_, names);
}

void CsvWriter::write(const Chunk& chunk) {
    for (std::size_t row = 0; row < chunk.records; ++row) {
        write_csv_row(out_, rows_(chunk, row));
    }
}

}  // namespace hlog::tool
