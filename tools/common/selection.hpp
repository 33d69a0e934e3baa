#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hlog/query.hpp>
#include <hlog/reader.hpp>
#include <hlog/schema.hpp>

namespace hlog::tool {

/// The flags that choose rows and columns. `add_selection_flags` fills it.
struct Selection {
    Query query{};
    std::optional<std::string> fields{};  ///< As typed: "history,r,u[2]".
    std::optional<std::string> table{};

    /// `log`, or the one table of it that was asked for.
    [[nodiscard]] Reader of(const Reader& log) const { return table ? log.table(*table) : log; }

    /// For a command that deals with one table: says which, if there are several and none was
    /// named.
    void note_table(const Reader& log) const;

    /// The names in `fields`, if any. Refuses an unknown name and a column that is named twice.
    [[nodiscard]] std::vector<std::string> names(const Schema& schema) const;

    /// The columns of `names`, in that order, or else all.
    [[nodiscard]] std::vector<Column> columns(const Schema& schema) const;
};

/// Whether `name` stands for one column or more.
bool has_column(const Schema& schema, std::string_view name);

/// The counts of a log, with the records of all its tables.
Counts count_tables(const Reader& log);

}  // namespace hlog::tool
