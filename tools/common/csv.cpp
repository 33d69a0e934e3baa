#include "common/csv.hpp"

#include "common/text.hpp"

namespace hlog::tool {

void append_csv_text(std::string& out, std::string_view text) {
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

CsvWriter::CsvWriter(Output& out, std::vector<Column> columns)
    : out_(out), columns_(std::move(columns)) {
    for (const Column& column : columns_) {
        append_csv_text(out_.buffer(), column.name);
        out_.buffer() += &column == &columns_.back() ? '\n' : ',';
    }
}

void CsvWriter::write(const Chunk& chunk) {
    std::string& line = out_.buffer();
    for (std::size_t row = 0; row < chunk.records; ++row) {
        const std::byte* record = chunk.data.data() + row * (chunk.data.size() / chunk.records);
        for (const Column& column : columns_) {
            const Value value = enum_names_(*column.field, column.value(record));
            if (const auto* text = std::get_if<std::string_view>(&value)) {
                append_csv_text(line, *text);
            } else if (column.field->type == Type::boolean) {
                line += truth(value);
            } else {
                append_exact(line, value);
            }
            line += ',';
        }
        line.back() = '\n';
        out_.flush_if_full();
    }
}

}  // namespace hlog::tool
