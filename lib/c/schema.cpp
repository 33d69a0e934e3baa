#include "c/schema.hpp"

#include <array>

#include <hlog/limits.hpp>

#include "c/call.hpp"
#include "model/tables.hpp"

namespace hlog::c {

namespace {

static_assert(HLOG_STRUCTURE == static_cast<int>(Type::structure));
static_assert(std::extent_v<decltype(hlog_field::shape)> == limits::nesting);

/// In the order of `hlog_text_padding`, whose zero is what C's strings need.
constexpr std::array paddings{TextPadding::terminated, TextPadding::nul, TextPadding::blank};

/// Copies the caller's tables, which may be endless if they point to themselves.
class TableReader {
public:
    std::vector<Field> read(const hlog_field* table, std::size_t count, std::size_t depth) {
        if (count > fields_left_) {
            raise(ErrorCode::limit, "the schema has more than ", limits::fields, " fields");
        }
        if (count > 0 && depth > limits::nesting) {
            raise(ErrorCode::limit, "the schema is nested deeper than ", limits::nesting,
                  " levels");
        }
        fields_left_ -= count;
        std::vector<Field> fields;
        for (const hlog_field& given : array(table, count, "fields")) {
            fields.push_back(read(given));
            fields.back().fields = read(given.fields, given.field_count, depth + 1);
        }
        return fields;
    }

private:
    Field read(const hlog_field& given) {
        if (std::ranges::any_of(given.reserved, [](std::uint64_t word) { return word != 0; })) {
            raise(ErrorCode::unsupported,
                  "a field sets a reserved member; zero it, or upgrade hlog");
        }
        Field field{
            .name = required(given.name, "name"),
            .type = enumerator(given.type, Type::structure, "type"),
            .shape = {given.shape, std::find(given.shape, std::end(given.shape), 0)},
            .unit = given.unit == nullptr ? "" : given.unit,
            .key = given.key,
            .size = given.size,
            .offset = given.offset,
            .padding = paddings[enumerator(given.padding, paddings.size() - 1, "padding")],
        };
        if (given.enumerator_count > enumerators_left_) {
            raise(ErrorCode::limit, "the schema has more than ", limits::enumerators,
                  " enumerators");
        }
        enumerators_left_ -= given.enumerator_count;
        for (const auto& named : array(given.enumerators, given.enumerator_count, "enumerators")) {
            field.enumerators.push_back({required(named.name, "name"), named.value});
        }
        return field;
    }

    std::size_t fields_left_ = limits::fields;
    std::size_t enumerators_left_ = limits::enumerators;
};

const hlog_enumerator* tabulate(const std::vector<Enumerator>& enumerators, hlog_schema& owner) {
    auto& table = owner.enumerators.emplace_back();
    for (const Enumerator& named : enumerators) {
        table.push_back({named.name.c_str(), named.value});
    }
    return table.data();
}

const hlog_field* tabulate(const std::vector<Field>& fields, hlog_schema& owner) {
    auto& table = owner.fields.emplace_back();
    for (const Field& field : fields) {
        const auto* padding = std::find(paddings.begin(), paddings.end(), field.padding);
        table.push_back({
            .name = field.name.c_str(),
            .offset = field.offset,
            .type = static_cast<hlog_type>(field.type),
            .padding = static_cast<hlog_text_padding>(padding - paddings.begin()),
            .key = field.key,
            .unit = field.unit.c_str(),
            .size = field.size,
            .enumerators = tabulate(field.enumerators, owner),
            .enumerator_count = field.enumerators.size(),
            .fields = tabulate(field.fields, owner),
            .field_count = field.fields.size(),
            .shape = {},
            .reserved = {},
        });
        std::copy(field.shape.begin(), field.shape.end(), table.back().shape);
    }
    return table.data();
}

}  // namespace

}  // namespace hlog::c

using namespace hlog::c;

hlog_schema::hlog_schema(hlog::Schema described) : schema(std::move(described)) {
    tabulate(schema.fields(), *this);
}

hlog_status hlog_schema_create(const hlog_field* fields, size_t field_count, size_t record_bytes,
                               hlog_schema** schema) {
    return call([&] {
        hlog_schema*& made = cleared(schema, "schema");
        made =
            new hlog_schema(hlog::Schema(TableReader().read(fields, field_count, 1), record_bytes));
    });
}

hlog_status hlog_schema_fields(const hlog_schema* schema, const hlog_field** fields,
                               size_t* field_count, size_t* record_bytes) {
    return call([&] {
        const auto& table = required(schema, "schema")->fields.front();
        *required(fields, "fields") = table.data();
        *required(field_count, "field_count") = table.size();
        *required(record_bytes, "record_bytes") = schema->schema.record_bytes();
    });
}

void hlog_schema_free(hlog_schema* schema) {
    delete schema;
}

hlog_status hlog_schema_create_tables(const hlog_table* tables, size_t table_count,
                                      hlog_schema** schema) {
    return call([&] {
        hlog_schema*& made = cleared(schema, "schema");
        hlog::TableSchemas all;
        for (const hlog_table& table :
             array(tables, std::min(table_count, hlog::limits::tables + 1), "tables")) {
            all.push_back({required(table.name, "name"), required(table.schema, "schema")->schema});
        }
        hlog::check_tables(all);
        made = new hlog_schema(all[0].schema);
        made->tables = std::move(all);
    });
}
