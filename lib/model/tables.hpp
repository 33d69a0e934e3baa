#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <hlog/schema.hpp>

namespace hlog {

/// The name of a log's only table, unless it was given another.
inline constexpr const char* default_table = "records";

inline TableSchemas one_table(const Schema& schema) {
    return {{default_table, schema}};
}

/// Raises unless one log can have these tables.
void check_tables(const TableSchemas& tables);

/// The place of the table `name`. An unknown name raises an error that lists the known ones.
std::size_t find_table(const TableSchemas& tables, std::string_view name);

/// "'source', 'hits'".
std::string table_names(const TableSchemas& tables);

/// As `Schema::difference`. The names count only where there are several.
std::optional<std::string> tables_difference(const TableSchemas& a, const TableSchemas& b);

}  // namespace hlog
