#include "hlogdump/quantity.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "common/program.hpp"
#include "common/selection.hpp"
#include "common/text.hpp"

namespace hlog::dump {

namespace {

/// Longer expressions are given no unit, which bounds the recursion.
constexpr std::size_t longest_with_unit = 500;

/// Cuts at each of `operators` that is outside all parentheses.
std::vector<std::string_view> operands(std::string_view text, std::string_view operators) {
    std::vector<std::string_view> parts;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        depth += text[at] == '(' ? 1 : text[at] == ')' ? -1 : 0;
        if (depth == 0 && operators.find(text[at]) != std::string_view::npos) {
            parts.push_back(text.substr(start, at - start));
            start = at + 1;
        }
    }
    parts.push_back(text.substr(start));
    return parts;
}

bool is_condition(std::string_view text) {
    return operands(text, "<>=!&|").size() > 1;
}

/// `text` has no blanks.
std::string unit_of(const Reader& reader, std::string_view text) {
    const auto shared_unit = [&](const std::vector<std::string_view>& parts) {
        std::set<std::string> units;
        for (const std::string_view part : parts) {
            units.insert(unit_of(reader, part));
        }
        return units.size() == 1 ? *units.begin() : "";
    };
    if (is_condition(text) || operands(text, "/%").size() > 1) {
        return "";
    }
    if (const auto terms = operands(text, "+-"); terms.size() > 1) {
        return shared_unit(terms);
    }
    if (auto factors = operands(text, "*"); factors.size() > 1) {
        std::erase_if(factors, [](std::string_view factor) {
            return factor.starts_with('(') && is_condition(factor.substr(1, factor.size() - 2));
        });
        return factors.size() == 1 ? unit_of(reader, factors[0]) : "";
    }
    if (const std::size_t open = text.find('('); open != std::string_view::npos) {
        const std::set<std::string_view> keep_unit{"",    "abs", "hypot", "sum",
                                                   "min", "max", "first", "last"};
        return keep_unit.contains(text.substr(0, open))
                   ? shared_unit(operands(text.substr(open + 1, text.size() - open - 2), ","))
                   : "";
    }
    if (tool::has_column(reader.schema(), text)) {
        return reader.schema().columns(text).front().field->unit;
    }
    for (const TableSchema& table : reader.tables()) {
        const std::string_view name = text.substr(std::min(table.name.size() + 1, text.size()));
        if (text.starts_with(table.name + '.') && tool::has_column(table.schema, name)) {
            return table.schema.columns(name).front().field->unit;
        }
    }
    return "";
}

std::string backquoted(std::string_view name) {
    std::string text = "`";
    for (const char letter : name) {
        text.append(letter == '`' || letter == '\\' ? 1 : 0, '\\') += letter;
    }
    return text + '`';
}

}  // namespace

Quantity::Quantity(const Reader& reader, std::string typed)
    : text(std::move(typed)), expression(text) {
    if (tool::has_column(reader.schema(), text)) {
        column = reader.schema().column(text);
        if (column->field->type == Type::text) {
            tool::refuse(reader.path() + ": column '" + text + "' is text, not a number");
        }
        expression = backquoted(text);
        unit = column->field->unit;
    } else if (text.size() <= longest_with_unit) {
        std::string compact = text;
        std::erase(compact, ' ');
        unit = unit_of(reader, compact);
    }
}

std::string Quantity::label() const {
    return tool::terminal_safe(unit.empty() ? text : text + " [" + unit + "]");
}

}  // namespace hlog::dump
