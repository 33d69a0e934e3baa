#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hlog/query.hpp>
#include <hlog/schema.hpp>

namespace hlog::tool {

/// The flags that choose rows and columns. `add_selection_flags` fills it.
struct Selection {
    Query query{};
    std::optional<std::string> fields{};  ///< As typed: "history,r,u[2]".

    /// The names in `fields`, if any. Refuses an unknown name and a column that is named twice.
    [[nodiscard]] std::vector<std::string> names(const Schema& schema) const;

    /// The columns of `names`, in that order, or else all.
    [[nodiscard]] std::vector<Column> columns(const Schema& schema) const;
};

}  // namespace hlog::tool
