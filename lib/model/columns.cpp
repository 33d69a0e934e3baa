// Names the columns of a schema, and finds them by name.

#include <algorithm>
#include <cctype>
#include <span>
#include <utility>

#include <hlog/limits.hpp>
#include <hlog/schema.hpp>

#include "model/element.hpp"
#include "model/message.hpp"

namespace hlog {
namespace {

bool has_number(const Field& field) {
    return field.type == Type::structure
               ? std::any_of(field.fields.begin(), field.fields.end(), has_number)
               : field.type != Type::text;
}

/// Lists columns in order: all of them, those under `wanted`, or the bounded ones.
struct Lister {
    std::optional<std::string_view> wanted{};
    bool bounded = false;
    std::vector<Column> found{};

    void members(const std::vector<Field>& fields, const std::string& prefix, std::size_t base,
                 bool inside) {
        for (const Field& field : fields) {
            if (!bounded || has_number(field)) {
                part(field, prefix + field.name, field.shape, field.size * field.elements(),
                     base + field.offset, inside);
            }
        }
    }

    void part(const Field& field, const std::string& name, std::span<const std::uint64_t> shape,
              std::size_t bytes, std::size_t offset, bool inside) {
        inside = inside || wanted == name;
        if (full() || (!inside && !wanted->starts_with(name))) {
            return;
        }
        if (!shape.empty()) {
            const std::size_t step = bytes / shape[0];
            for (std::size_t i = 0; i < shape[0] && !full(); ++i) {
                if (inside || i == wanted_index(name)) {
                    part(field, message(name, "[", i, "]"), shape.subspan(1), step,
                         offset + i * step, inside);
                }
            }
        } else if (field.type == Type::structure) {
            members(field.fields, name + ".", offset, inside);
        } else if (inside) {
            found.push_back({name, &field, offset});
        }
    }

    [[nodiscard]] bool full() const { return bounded && found.size() == limits::bounded_columns; }

    /// The number that follows `name` and a bracket in `wanted`.
    [[nodiscard]] std::size_t wanted_index(const std::string& name) const {
        std::size_t index = 0;
        for (std::size_t at = name.size() + 1;
             at < wanted->size() && (*wanted)[at] >= '0' && (*wanted)[at] <= '9'; ++at) {
            index = index * 10 + static_cast<std::size_t>((*wanted)[at] - '0');
        }
        return index;
    }
};

/// Edits that turn `a` into `b`, where a change of case counts as half of one.
std::size_t distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    for (std::size_t j = 0; j < row.size(); ++j) {
        row[j] = 2 * j;
    }
    for (const unsigned char from : a) {
        std::size_t diagonal = row[0];
        row[0] += 2;
        for (std::size_t j = 0; j < b.size(); ++j) {
            const auto to = static_cast<unsigned char>(b[j]);
            const std::size_t cost = from == to                               ? 0
                                     : std::tolower(from) == std::tolower(to) ? 1
                                                                              : 2;
            const std::size_t best = std::min({diagonal + cost, row[j] + 2, row[j + 1] + 2});
            diagonal = std::exchange(row[j + 1], best);
        }
    }
    return row.back();
}

/// Every field by name, and for an array its last element, which shows its size.
void list_names(const std::vector<Field>& fields, const std::string& prefix,
                std::vector<std::string>& names) {
    for (const Field& field : fields) {
        std::string name = prefix + field.name;
        names.push_back(name);
        for (const std::uint64_t extent : field.shape) {
            name += message("[", extent - 1, "]");
        }
        if (!field.shape.empty()) {
            names.push_back(name);
        }
        list_names(field.fields, name + ".", names);
    }
}

std::string nearest_name(const Schema& schema, std::string_view name) {
    constexpr std::size_t compared_bytes = 100;
    std::vector<std::string> names;
    list_names(schema.fields(), "", names);
    std::vector<std::size_t> distances;
    distances.reserve(names.size());
    for (const std::string_view known : names) {
        distances.push_back(
            distance(name.substr(0, compared_bytes), known.substr(0, compared_bytes)));
    }
    return names[std::min_element(distances.begin(), distances.end()) - distances.begin()];
}

}  // namespace

std::vector<Column> Schema::columns() const {
    Lister lister;
    lister.members(fields(), "", 0, true);
    return std::move(lister.found);
}

std::vector<Column> Schema::columns(std::string_view name) const {
    Lister lister{.wanted = name};
    lister.members(fields(), "", 0, false);
    if (lister.found.empty()) {
        raise(ErrorCode::invalid_argument, "there is no field '", name, "'; the nearest is '",
              nearest_name(*this, name), "'");
    }
    return std::move(lister.found);
}

Column Schema::column(std::string_view name) const {
    const std::vector<Column> found = columns(name);
    if (found.size() != 1) {
        raise(ErrorCode::invalid_argument, "'", name, "' is not one column; try '",
              found.front().name, "'");
    }
    return found.front();
}

std::vector<Column> Schema::bounded_columns() const {
    Lister lister{.bounded = true};
    lister.members(fields(), "", 0, true);
    return std::move(lister.found);
}

Value Column::value(const std::byte* record) const {
    const std::byte* at = record + offset;
    if (field->type == Type::text) {
        const std::string_view text(reinterpret_cast<const char*>(at), field->size);
        return text.substr(0, text.find_last_not_of('\0') + 1);
    }
    return with_number_type(field->type, [at]<class T>(T /*type*/) -> Value {
        if constexpr (std::is_floating_point_v<T>) {
            return double{load<T>(at)};
        } else if constexpr (std::is_signed_v<T>) {
            return std::int64_t{load<T>(at)};
        } else {
            return std::uint64_t{load<T>(at)};
        }
    });
}

}  // namespace hlog
