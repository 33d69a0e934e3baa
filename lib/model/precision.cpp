#include "model/precision.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <unordered_map>

#include "model/message.hpp"

namespace hlog {
namespace {

constexpr int most_kept_bits = 52;

struct FloatField {
    std::string path;
    const Field* field;
    const Field* top;
};

int mantissa_bits(const Field& field) {
    return field.type == Type::float32 ? 23 : most_kept_bits;
}

void list_floats(const Field& field, const std::string& path, const Field& top,
                 std::vector<FloatField>& found) {
    if (is_float(field.type)) {
        found.push_back({path, &field, &top});
    }
    for (const Field& member : field.fields) {
        list_floats(member, path + "." + member.name, top, found);
    }
}

std::vector<FloatField> float_fields(const Schema& schema) {
    std::vector<FloatField> found;
    for (const Field& field : schema.fields()) {
        list_floats(field, field.name, field, found);
    }
    return found;
}

bool covers(std::string_view name, const FloatField& field) {
    const std::string_view path = field.path;
    return name.empty() || path == name ||
           (name.size() >= field.top->name.size() && path.starts_with(name) &&
            path[name.size()] == '.');
}

[[noreturn]] void refuse_precision_of(const Schema& schema, const std::string& name) {
    const auto columns = with_context("precision", [&] { return schema.columns(name); });
    const bool has_floats = std::any_of(columns.begin(), columns.end(), [](const Column& column) {
        return is_float(column.field->type);
    });
    raise(ErrorCode::invalid_argument, "precision: '", name, "' is ",
          has_floats ? "part of an array; name the whole field" : "not a float");
}

KeptBits full_bits(const Schema& schema) {
    KeptBits full;
    for (const FloatField& field : float_fields(schema)) {
        full.push_back(static_cast<std::uint8_t>(mantissa_bits(*field.field)));
    }
    return full;
}

/// Gives each table the names that concern it. One that starts with the table's own goes before one
/// that does not.
std::vector<Precision> split_by_table(const TableSchemas& tables, const Precision& precision) {
    std::vector<Precision> each(tables.size());
    for (const auto& entry : precision.bits) {
        const std::string& name = entry.first;
        const std::string start = name.substr(0, name.find('.'));
        const auto owner = std::ranges::find(tables, start, &TableSchema::name);
        if (owner != tables.end()) {
            each[owner - tables.begin()].bits[name == start ? "" : name.substr(start.size() + 1)] =
                entry.second;
            continue;
        }
        bool found = false;
        for (std::size_t table = 0; table < tables.size(); ++table) {
            const auto is_named = [&name](const FloatField& field) { return covers(name, field); };
            if (name.empty() || std::ranges::any_of(float_fields(tables[table].schema), is_named)) {
                each[table].bits.insert(entry);
                found = true;
            }
        }
        if (!found) {
            raise(ErrorCode::invalid_argument, "precision: no table has a float field '", name,
                  "'");
        }
    }
    return each;
}

std::string_view without_blanks(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

template <class Float, class Bits>
void round_floats(std::byte* at, std::size_t count, std::size_t rows, std::size_t stride,
                  int dropped_bits) {
    constexpr Bits least_normal = Bits{1} << (std::numeric_limits<Float>::digits - 1);
    constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
    constexpr Bits infinite = sign - least_normal;
    const Bits dropped = (Bits{1} << dropped_bits) - 1;
    const Bits rounds_to_infinity = infinite - dropped / 2 - 1;
    for (std::size_t row = 0; row < rows; ++row, at += stride) {
        for (std::size_t i = 0; i < count; ++i) {
            const auto bits = load<Bits>(at + i * sizeof(Bits));
            const Bits size = bits & ~sign;
            // A tie goes to the even neighbour.
            Bits rounded = (bits + dropped / 2 + (size >> dropped_bits & 1)) & ~dropped;
            if (size - 1 < least_normal - 1 || size >= rounds_to_infinity) [[unlikely]] {
                rounded = size < least_normal || size >= infinite ? bits : bits & ~dropped;
            }
            std::memcpy(at + i * sizeof(Bits), &rounded, sizeof rounded);
        }
    }
}

}  // namespace

std::string to_string(const Precision& precision) {
    std::string text;
    for (const auto& [name, bits] : precision.bits) {
        text += message(text.empty() ? "" : ",", name, name.empty() ? "" : "=", bits);
    }
    return text.empty() ? "full" : text;
}

Precision parse_precision(std::string_view text) {
    Precision precision;
    if (without_blanks(text).empty() || without_blanks(text) == "full") {
        return precision;
    }
    for (std::size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
        end = std::min(text.find(',', begin), text.size());
        const std::string_view item = text.substr(begin, end - begin);
        const std::size_t equals = item.rfind('=');
        const bool named = equals != std::string_view::npos;
        const std::string name(named ? without_blanks(item.substr(0, equals)) : "");
        const std::string_view number = without_blanks(named ? item.substr(equals + 1) : item);
        int bits = 0;
        const auto parsed = std::from_chars(number.data(), number.data() + number.size(), bits);
        if (parsed.ec != std::errc() || parsed.ptr != number.data() + number.size() ||
            (named && name.empty())) {
            raise(ErrorCode::invalid_argument, "precision: '", item,
                  "' is not BITS or FIELD=BITS, as in 23 or r=23,u=15");
        }
        if (!precision.bits.emplace(name, bits).second) {
            raise(ErrorCode::invalid_argument,
                  "precision: ", named ? "'" + name + "'" : "that of all floats",
                  " is given twice");
        }
    }
    return precision;
}

KeptBits kept_bits(const Schema& schema, const Precision& precision) {
    const std::vector<FloatField> fields = float_fields(schema);
    const KeptBits full = full_bits(schema);
    KeptBits kept = full;
    // A name sorts before the longer ones that start with it, so those win.
    for (const auto& [name, bits] : precision.bits) {
        if (bits < 1 || bits > most_kept_bits) {
            raise(ErrorCode::invalid_argument,
                  "precision: ", name.empty() ? "all floats" : "'" + name + "'", " cannot keep ",
                  bits, " bits; give 1 to 52");
        }
        bool found = name.empty();
        for (std::size_t i = 0; i < fields.size(); ++i) {
            if (covers(name, fields[i])) {
                kept[i] = std::min(static_cast<std::uint8_t>(bits), full[i]);
                found = true;
            }
        }
        if (!found) {
            refuse_precision_of(schema, name);
        }
    }
    return kept == full ? KeptBits() : kept;
}

KeptBits coarser(const KeptBits& a, const KeptBits& b) {
    KeptBits least = a.empty() ? b : a;
    for (std::size_t i = 0; i < b.size(); ++i) {
        least[i] = std::min(least[i], b[i]);
    }
    return least;
}

Precision precision_of(const Schema& schema, const KeptBits& kept) {
    const std::vector<FloatField> fields = float_fields(schema);
    Precision precision;
    for (std::size_t first = 0, end = 0; first < kept.size(); first = end) {
        bool alike = true;
        for (; end < kept.size() && fields[end].top == fields[first].top; ++end) {
            alike &= kept[end] == kept[first];
        }
        for (std::size_t i = first; i < end; ++i) {
            if (kept[i] < mantissa_bits(*fields[i].field)) {
                // A field named "r.x" and the member x of r share a name, which gets the lower.
                int& bits =
                    precision.bits
                        .try_emplace(alike ? fields[i].top->name : fields[i].path, most_kept_bits)
                        .first->second;
                bits = std::min<int>(bits, kept[i]);
            }
        }
    }
    return precision;
}

KeptBits kept_bits(const TableSchemas& tables, const Precision& precision) {
    // An only table's name counts as well, unless a field has it.
    const auto names_table = [&table = tables[0]](const auto& entry) {
        return entry.first.substr(0, entry.first.find('.')) == table.name &&
               std::ranges::none_of(table.schema.fields(), [&entry](const Field& field) {
                   return entry.first.starts_with(field.name);
               });
    };
    if (tables.size() == 1 && std::ranges::none_of(precision.bits, names_table)) {
        return kept_bits(tables[0].schema, precision);
    }
    const std::vector<Precision> each = split_by_table(tables, precision);
    KeptBits all;
    bool rounds = false;
    for (std::size_t table = 0; table < tables.size(); ++table) {
        const Schema& schema = tables[table].schema;
        const KeptBits own = with_context("table '" + tables[table].name + "'",
                                          [&] { return kept_bits(schema, each[table]); });
        const KeptBits listed = coarser(full_bits(schema), own);
        all.insert(all.end(), listed.begin(), listed.end());
        rounds = rounds || !own.empty();
    }
    return rounds ? all : KeptBits();
}

Precision precision_of(const TableSchemas& tables, const KeptBits& kept) {
    Precision whole;
    for (std::size_t table = 0; table < tables.size(); ++table) {
        add_table_precision(tables, table,
                            precision_of(tables[table].schema, kept_in_table(tables, kept, table)),
                            whole);
    }
    return whole;
}

KeptBits kept_in_table(const TableSchemas& tables, const KeptBits& kept, std::size_t table) {
    if (kept.empty()) {
        return {};
    }
    auto first = kept.begin();
    for (std::size_t before = 0; before < table; ++before) {
        first += std::ssize(float_fields(tables[before].schema));
    }
    return {first, first + std::ssize(float_fields(tables[table].schema))};
}

bool is_valid(const KeptBits& kept, const TableSchemas& tables) {
    KeptBits full;
    for (const TableSchema& table : tables) {
        const KeptBits own = full_bits(table.schema);
        full.insert(full.end(), own.begin(), own.end());
    }
    return std::equal(kept.begin(), kept.end(), full.begin(), full.end(),
                      [](int bits, int most) { return bits >= 1 && bits <= most; });
}

void add_table_precision(const TableSchemas& tables, std::size_t table, const Precision& precision,
                         Precision& whole) {
    for (const auto& [name, bits] : precision.bits) {
        whole.bits[tables.size() == 1 ? name : tables[table].name + "." + name] = bits;
    }
}

Bytes mark_bits(const Schema& packed, const KeptBits& kept) {
    std::unordered_map<const Field*, int> bits;
    for (const FloatField& field : float_fields(packed)) {
        const std::size_t index = bits.size();
        bits[field.field] = kept.empty() ? mantissa_bits(*field.field) : kept[index];
    }
    Bytes marks(packed.record_bytes());
    for_each_leaf(packed.fields(), 0, [&](const Field& field, std::size_t offset) {
        std::fill_n(&marks[offset], field.elements() * field.size,
                    static_cast<std::byte>(bits[&field]));
    });
    return marks;
}

KeptBits marked_bits(const Schema& packed, std::span<const std::byte> marks) {
    std::unordered_map<const Field*, std::byte> bits;
    for_each_leaf(packed.fields(), 0,
                  [&](const Field& field, std::size_t offset) { bits[&field] = marks[offset]; });
    KeptBits kept;
    for (const FloatField& field : float_fields(packed)) {
        kept.push_back(static_cast<std::uint8_t>(bits[field.field]));
    }
    return kept;
}

Rounder::Rounder(const Layout& layout, const KeptBits& kept) : record_bytes_(layout.record_bytes) {
    if (kept.empty()) {
        return;
    }
    const Bytes marks = mark_bits(layout.schema, kept);
    for_each_leaf(layout.schema.fields(), 0, [&](const Field& field, std::size_t offset) {
        const int dropped = mantissa_bits(field) - static_cast<int>(marks[offset]);
        if (is_float(field.type) && dropped != 0) {
            floats_.push_back({offset, field.elements(), field.size, dropped});
        }
    });
}

void Rounder::operator()(std::span<std::byte> records) const {
    if (floats_.empty()) {
        return;
    }
    const std::size_t rows = records.size() / record_bytes_;
    const std::size_t tile = (16 << 10) / record_bytes_ + 1;  // Stays in the L1 cache.
    for (std::size_t row = 0; row < rows; row += tile) {
        for (const Floats& floats : floats_) {
            const auto round = floats.width == sizeof(float) ? round_floats<float, std::uint32_t>
                                                             : round_floats<double, std::uint64_t>;
            round(&records[row * record_bytes_ + floats.offset], floats.count,
                  std::min(tile, rows - row), record_bytes_, floats.dropped_bits);
        }
    }
}

}  // namespace hlog
