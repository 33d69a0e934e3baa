#include "common/selection.hpp"

#include <algorithm>
#include <unordered_set>

#include <fmt/format.h>

#include <hlog/limits.hpp>

#include "common/program.hpp"

namespace hlog::tool {

namespace {

/// The length of the first name in `list`. A field's own name may hold commas.
std::size_t first_name_bytes(const Schema& schema, std::string_view list) {
    const std::size_t shortest = std::min(list.find(','), list.size());
    std::size_t end = shortest;
    while (!has_column(schema, list.substr(0, end))) {
        if (end == list.size() || end > limits::name_bytes) {
            return shortest;
        }
        end = std::min(list.find(',', end + 1), list.size());
    }
    return end;
}

}  // namespace

std::vector<std::string> Selection::names(const Schema& schema) const {
    std::vector<std::string> chosen;
    std::unordered_set<std::size_t> offsets;
    for (std::size_t at = 0; fields && at <= fields->size();) {
        const std::string name =
            fields->substr(at, first_name_bytes(schema, std::string_view(*fields).substr(at)));
        if (name.empty()) {
            refuse(fmt::format("--fields takes names between commas, not '{}'", *fields));
        }
        for (const Column& column : schema.columns(name)) {
            if (!offsets.insert(column.offset).second) {
                refuse(fmt::format("--fields names '{}' twice", column.name));
            }
        }
        chosen.push_back(name);
        at += name.size() + 1;
    }
    return chosen;
}

std::vector<Column> Selection::columns(const Schema& schema) const {
    if (!fields) {
        return schema.columns();
    }
    std::vector<Column> chosen;
    for (const std::string& name : names(schema)) {
        const std::vector<Column> named = schema.columns(name);
        chosen.insert(chosen.end(), named.begin(), named.end());
    }
    return chosen;
}

void Selection::note_table(const Reader& log) const {
    const TableSchemas tables = log.tables();
    if (!table && tables.size() > 1) {
        notice(fmt::format("this is table '{}', the first of {}; --table picks another",
                           tables[0].name, tables.size()));
    }
}

bool has_column(const Schema& schema, std::string_view name) {
    try {
        return !schema.columns(name).empty();
    } catch (const Error&) {
        return false;
    }
}

Counts count_tables(const Reader& log) {
    Counts all = log.count();
    all.records = 0;
    for (const TableSchema& table : log.tables()) {
        all.records += log.table(table.name).count().records;
    }
    return all;
}

}  // namespace hlog::tool
