#include "convert/annotations.hpp"

#include <string>
#include <utility>
#include <vector>

#include "convert/support.hpp"

namespace hlog::convert {

namespace {

constexpr const char* key_annotation = "hlog.key";
constexpr const char* unit_prefix = "hlog.unit.";

/// Calls `visit(field, name)` for nested fields too, with names such as "hlog.unit.r.x".
template <class Visit>
void for_each_unit(std::vector<Field>& fields, const std::string& prefix, const Visit& visit) {
    for (Field& field : fields) {
        visit(field, prefix + field.name);
        for_each_unit(field.fields, prefix + field.name + ".", visit);
    }
}

/// Removes and returns an attribute, if it is there and has this type.
template <class T>
std::optional<T> take(Attributes& attributes, const std::string& name) {
    const auto found = attributes.find(name);
    if (found == attributes.end() || !std::holds_alternative<T>(found->second)) {
        return std::nullopt;
    }
    return std::get<T>(std::move(attributes.extract(found).mapped()));
}

}  // namespace

Attributes annotations(const Schema& schema, std::optional<std::uint64_t> histories) {
    Attributes result{{histories_annotation, histories ? Attribute(*histories) : "unknown"}};
    if (schema.key() != nullptr) {
        result[key_annotation] = schema.key()->name;
    }
    std::vector<Field> fields = schema.fields();
    for_each_unit(fields, unit_prefix, [&](const Field& field, const std::string& name) {
        if (!field.unit.empty()) {
            result[name] = field.unit;
        }
    });
    return result;
}

void adopt_annotations(Description& description) {
    Attributes& attributes = description.attributes;
    description.key = take<std::string>(attributes, key_annotation);
    description.histories = take<std::uint64_t>(attributes, histories_annotation);
    // h5py stores a plain number as an int64.
    if (const auto with_sign = take<std::int64_t>(attributes, histories_annotation)) {
        if (*with_sign < 0) {
            attributes[histories_annotation] = "unknown";
        } else {
            description.histories = static_cast<std::uint64_t>(*with_sign);
        }
    }
    description.histories_unknown = take<std::string>(attributes, histories_annotation).has_value();
    std::vector<Field> fields = description.schema.fields();
    for_each_unit(fields, unit_prefix, [&](Field& field, const std::string& name) {
        field.unit = take<std::string>(attributes, name).value_or(field.unit);
    });
    description.schema = Schema(std::move(fields), description.schema.record_bytes());
}

void set_units(Description& description, std::map<std::string, std::string> units) {
    constexpr std::size_t longest_list = 200;
    std::vector<Field> fields = description.schema.fields();
    std::string all;
    for_each_unit(fields, "", [&](Field& field, const std::string& name) {
        if (all.size() < longest_list) {
            all += (all.empty() ? "" : ", ") + in_quotes(name);
        }
        if (const auto unit = units.extract(name)) {
            if (!field.unit.empty() && field.unit != unit.mapped()) {
                description.notes.push_back(description.name + " has " + in_quotes(name) + " in " +
                                            in_quotes(field.unit) + "; the log says " +
                                            in_quotes(unit.mapped()) + ", with the same values");
            }
            field.unit = unit.mapped();
        }
    });
    if (!units.empty()) {
        raise(ErrorCode::invalid_argument, description.name + " has no field " +
                                               in_quotes(units.begin()->first) +
                                               " to give a unit; try one of " + all);
    }
    description.schema = Schema(std::move(fields), description.schema.record_bytes());
}

}  // namespace hlog::convert
