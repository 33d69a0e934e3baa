#include "common/cell.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

namespace hlog::tool {

Cell cell_of(const Value& value) {
    return std::visit([](auto held) { return Cell(held); }, value);
}

void append_exact(std::string& out, const Cell& cell) {
    char text[32];
    char* end = text;
    if (const auto* real = std::get_if<double>(&cell)) {
        end = std::to_chars(text, std::end(text), std::isnan(*real) ? NAN : *real).ptr;
        if (std::all_of(text, end, [](char c) { return c >= '0' ? c <= '9' : c == '-'; })) {
            end = std::copy_n(".0", 2, end);
        }
    } else if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
        end = std::to_chars(text, std::end(text), *integer).ptr;
    } else if (const auto* natural = std::get_if<std::uint64_t>(&cell)) {
        end = std::to_chars(text, std::end(text), *natural).ptr;
    } else if (const auto* truth = std::get_if<bool>(&cell)) {
        out += *truth ? "true" : "false";
    }
    out.append(text, end - text);
}

Cell Namer::operator()(const Field& field, const Value& value) {
    if (field.type == Type::boolean) {
        return std::get<std::uint64_t>(value) != 0;
    }
    if (field.enumerators.empty()) {
        return cell_of(value);
    }
    auto& names = names_[&field];
    if (names.empty()) {
        for (const Enumerator& enumerator : field.enumerators) {
            names.emplace(enumerator.value, enumerator.name);
        }
    }
    const auto* const natural = std::get_if<std::uint64_t>(&value);
    const auto found = names.find(natural != nullptr ? static_cast<std::int64_t>(*natural)
                                                     : std::get<std::int64_t>(value));
    return found == names.end() ? cell_of(value) : Cell(found->second);
}

std::span<const Cell> RowReader::operator()(const Chunk& chunk, std::size_t row) {
    const std::byte* const record = &chunk.data[row * (chunk.data.size() / chunk.records)];
    for (std::size_t at = 0; at < columns_.size(); ++at) {
        cells_[at] = namer_(*columns_[at].field, columns_[at].value(record));
    }
    return cells_;
}

}  // namespace hlog::tool
