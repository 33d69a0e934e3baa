#include <hlog/schema.hpp>

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include <hlog/limits.hpp>

#include "model/element.hpp"
#include "model/message.hpp"

namespace hlog {
namespace {

// A record in memory may have gaps, and members that are not stored.
constexpr std::size_t largest_in_memory = std::size_t{1} << 30;

template <class... Parts>
[[noreturn]] void refuse(ErrorCode code, const std::string& path, const Parts&... parts) {
    raise(code, path.empty() ? "the record" : message("field '", path, "'"), " ", parts...);
}

std::string path_of(const std::string& parent, const Field& field) {
    return parent.empty() ? field.name : parent + "." + field.name;
}

template <class Named>
void check_names(const std::vector<Named>& items, const std::string& path, const char* what) {
    std::set<std::string_view> seen;
    for (const Named& item : items) {
        if (item.name.empty()) {
            refuse(ErrorCode::invalid_argument, path, "has ", what, " with no name");
        }
        if (item.name.size() > limits::name_bytes) {
            refuse(ErrorCode::limit, path, "has ", what, " whose name is over 255 bytes");
        }
        if (!seen.insert(item.name).second) {
            refuse(ErrorCode::invalid_argument, path, "has ", what, " '", item.name, "' twice");
        }
    }
}

/// Checks fields and fills in their sizes and offsets. Each call returns the packed size.
class Resolver {
public:
    std::size_t structure(Field& parent, const std::string& path, std::size_t depth) {
        if (depth > limits::nesting) {
            refuse(ErrorCode::limit, path, "nests deeper than the limit of 32");
        }
        if (parent.fields.empty()) {
            refuse(ErrorCode::invalid_argument, path, "has no fields");
        }
        if ((fields_ += parent.fields.size()) > limits::fields) {
            refuse(ErrorCode::limit, "", "has more than the limit of 4096 fields");
        }
        check_names(parent.fields, path, "a field");
        std::size_t packed = 0;
        std::size_t previous_end = 0;
        std::size_t end = 0;
        for (Field& field : parent.fields) {
            packed += member(field, path_of(path, field), depth);
            if (field.offset == Field::after_previous) {
                field.offset = previous_end;
            }
            check_size(packed, std::max(field.offset, parent.size), path);
            previous_end = field.offset + field.size * field.elements();
            end = std::max(end, previous_end);
        }
        if (parent.size != 0 && parent.size < end) {
            refuse(ErrorCode::invalid_argument, path, "has a size of ", parent.size,
                   " bytes, but its fields end at byte ", end);
        }
        parent.size = std::max(parent.size, end);
        return packed;
    }

private:
    static void check_size(std::size_t packed, std::size_t in_memory, const std::string& path) {
        if (packed > limits::record_bytes || in_memory > largest_in_memory) {
            refuse(ErrorCode::limit, path, "is larger than the limit of 1 MiB for a record");
        }
    }

    std::size_t member(Field& field, const std::string& path, std::size_t depth) {
        check_description(field, path);
        if (field.key) {
            check_key(field, path, depth);
        }
        std::size_t packed = 0;
        if (field.type == Type::structure) {
            packed = structure(field, path, depth + 1);
        } else if (field.type == Type::text) {
            packed = field.size;
        } else {
            packed = field.size = with_number_type(field.type, [](auto x) { return sizeof x; });
        }
        std::size_t in_memory = field.size;
        check_size(packed, in_memory, path);
        for (const std::uint64_t extent : field.shape) {
            check_size(extent, 0, path);
            check_size(packed *= extent, in_memory *= extent, path);
        }
        return packed;
    }

    void check_description(const Field& field, const std::string& path) {
        constexpr auto invalid = ErrorCode::invalid_argument;
        if (field.type < Type::int8 || field.type > Type::structure) {
            refuse(invalid, path, "has the unknown type ", static_cast<int>(field.type));
        }
        if (field.unit.size() > limits::name_bytes) {
            refuse(ErrorCode::limit, path, "has a unit of over 255 bytes");
        }
        if (field.shape.size() > limits::nesting) {
            refuse(ErrorCode::limit, path, "has more than the limit of 32 dimensions");
        }
        if (std::count(field.shape.begin(), field.shape.end(), 0) != 0) {
            refuse(invalid, path, "has a dimension of 0");
        }
        if (field.type == Type::text && field.size == 0) {
            refuse(invalid, path, "is text of size 0");
        }
        if (field.type != Type::structure && !field.fields.empty()) {
            refuse(invalid, path, "has members but is not a structure");
        }
        if (!is_integer(field.type) && !field.enumerators.empty()) {
            refuse(invalid, path, "has enumerators but is not an integer");
        }
        if ((enumerators_ += field.enumerators.size()) > limits::enumerators) {
            refuse(ErrorCode::limit, "", "has more than the limit of 32768 enumerators");
        }
        check_names(field.enumerators, path, "an enumerator");
    }

    void check_key(const Field& field, const std::string& path, std::size_t depth) {
        if (depth != 1 || !field.shape.empty() ||
            (field.type != Type::int64 && field.type != Type::uint64)) {
            refuse(ErrorCode::invalid_argument, path,
                   "cannot be the key, which is one top-level int64 or uint64");
        }
        if (++keys_ > 1) {
            refuse(ErrorCode::invalid_argument, path, "is a second key");
        }
    }

    std::size_t fields_ = 0;
    std::size_t enumerators_ = 0;
    std::size_t keys_ = 0;
};

void forget_layout(std::vector<Field>& fields) {
    for (Field& field : fields) {
        field.offset = Field::after_previous;
        field.padding = TextPadding::nul;
        field.size = field.type == Type::text ? field.size : 0;
        forget_layout(field.fields);
    }
}

std::string spelled_type(const Field& field) {
    std::string spelled(to_string(field.type));
    if (field.type == Type::text) {
        spelled += message("(", field.size, ")");
    }
    for (const std::uint64_t extent : field.shape) {
        spelled += message("[", extent, "]");
    }
    return field.key ? spelled + " (the key)" : spelled;
}

std::optional<std::string> first_difference(const std::vector<Field>& ours,
                                            const std::vector<Field>& theirs,
                                            const std::string& parent) {
    const auto same_enumerator = [](const Enumerator& a, const Enumerator& b) {
        return a.name == b.name && a.value == b.value;
    };
    for (std::size_t i = 0; i < std::max(ours.size(), theirs.size()); ++i) {
        if (i >= ours.size() || i >= theirs.size()) {
            return message("field '", path_of(parent, i < ours.size() ? ours[i] : theirs[i]),
                           "' is in only one of them");
        }
        const Field& a = ours[i];
        const Field& b = theirs[i];
        const std::string path = path_of(parent, a);
        if (a.name != b.name) {
            return message("field '", path, "' stands against field '", path_of(parent, b), "'");
        }
        if (!(a.key && b.key) && spelled_type(a) != spelled_type(b)) {
            return message("field '", path, "' is ", spelled_type(a), " against ", spelled_type(b));
        }
        if (a.unit != b.unit) {
            return message("field '", path, "' has unit '", a.unit, "' against '", b.unit, "'");
        }
        if (!std::equal(a.enumerators.begin(), a.enumerators.end(), b.enumerators.begin(),
                        b.enumerators.end(), same_enumerator)) {
            return message("field '", path, "' has different enumerators");
        }
        if (auto nested = first_difference(a.fields, b.fields, path)) {
            return nested;
        }
    }
    return std::nullopt;
}

}  // namespace

std::size_t Field::elements() const {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>());
}

Schema::Schema(std::vector<Field> fields, std::size_t record_bytes) {
    Field root{.type = Type::structure, .fields = std::move(fields), .size = record_bytes};
    Resolver().structure(root, "", 1);
    root_ = std::make_shared<const Field>(std::move(root));
}

const std::vector<Field>& Schema::fields() const {
    return root_->fields;
}

std::size_t Schema::record_bytes() const {
    return root_->size;
}

const Field* Schema::key() const {
    const auto found =
        std::find_if(fields().begin(), fields().end(), [](const Field& f) { return f.key; });
    return found == fields().end() ? nullptr : &*found;
}

Schema Schema::packed() const {
    std::vector<Field> copy = fields();
    forget_layout(copy);
    return Schema(std::move(copy));
}

std::optional<std::string> Schema::difference(const Schema& other) const {
    return first_difference(fields(), other.fields(), "");
}

}  // namespace hlog
