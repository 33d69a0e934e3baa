#include "model/tables.hpp"

#include <algorithm>

#include <hlog/limits.hpp>

#include "model/message.hpp"

namespace hlog {
namespace {

bool is_table_name(std::string_view name) {
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    const auto fits = [&](char c) {
        return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
    };
    return !name.empty() && name.size() <= limits::name_bytes && !is_digit(name[0]) &&
           std::all_of(name.begin(), name.end(), fits);
}

}  // namespace

void check_tables(const TableSchemas& tables) {
    constexpr auto invalid = ErrorCode::invalid_argument;
    if (tables.empty() || tables.size() > limits::tables) {
        raise(tables.empty() ? invalid : ErrorCode::limit, "a log has from 1 to 64 tables, not ",
              tables.size());
    }
    std::size_t bounded = 0;
    for (const TableSchema& table : tables) {
        if (!is_table_name(table.name)) {
            raise(invalid, "'", table.name.substr(0, limits::name_bytes),
                  "' cannot name a table; use up to 255 letters, digits and underscores, and start "
                  "with no digit");
        }
        if (&tables[find_table(tables, table.name)] != &table) {
            raise(invalid, "two tables are named '", table.name, "'");
        }
        const bool keyed = table.schema.key() != nullptr;
        if (keyed != (tables[0].schema.key() != nullptr)) {
            raise(invalid, "table '", table.name, keyed ? "' has a key" : "' has no key",
                  ", unlike '", tables[0].name, "'; either all tables have one, or none");
        }
        bounded += tables.size() > 1 ? table.schema.bounded_columns().size() : 0;
    }
    if (bounded > limits::all_bounded_columns) {
        raise(ErrorCode::limit, "the tables have ", bounded,
              " columns with a min and a max, over the limit of 2048");
    }
}

std::size_t find_table(const TableSchemas& tables, std::string_view name) {
    for (std::size_t table = 0; table < tables.size(); ++table) {
        if (tables[table].name == name) {
            return table;
        }
    }
    raise(ErrorCode::invalid_argument, "there is no table '", name.substr(0, limits::name_bytes),
          "', only ", table_names(tables));
}

std::string table_names(const TableSchemas& tables) {
    std::string names;
    for (const TableSchema& table : tables) {
        names += message(names.empty() ? "'" : ", '", table.name, "'");
    }
    return names;
}

std::optional<std::string> tables_difference(const TableSchemas& a, const TableSchemas& b) {
    if (a.size() == 1 && b.size() == 1) {
        return a[0].schema.difference(b[0].schema);
    }
    if (table_names(a) != table_names(b)) {
        return message("the tables are ", table_names(a), " against ", table_names(b));
    }
    for (std::size_t table = 0; table < a.size(); ++table) {
        if (const auto difference = a[table].schema.difference(b[table].schema)) {
            return message("in table '", a[table].name, "', ", *difference);
        }
    }
    return std::nullopt;
}

}  // namespace hlog
