#include <algorithm>
#include <limits>

#include <hlog/converter.hpp>
#include <hlog/flat.hpp>

#include "analysis/projection.hpp"
#include "analysis/units.hpp"
#include "model/message.hpp"

namespace hlog {
namespace {

/// Moves one stretch of each record into its place in an array.
struct Route {
    Converter converter;
    std::byte* out;
    std::size_t row_bytes;
};

/// `stretch` as the only field of a record, so that a `Converter` can pick it out.
Field as_field(const std::string& name, const analysis::Stretch& stretch, Type type) {
    return {.name = name,
            .type = type,
            .shape = {stretch.columns},
            .size = type == Type::text ? stretch.field->size : 0};
}

/// Adds the routes to `array`, and returns the number of records that it holds.
std::uint64_t add_routes(const Schema& schema, const FieldArray& array,
                         std::vector<Route>& routes) {
    const auto stretches = analysis::stretches_of(schema, array.field);
    std::vector<Field> targets;
    std::size_t row_bytes = 0;
    for (const analysis::Stretch& stretch : stretches) {
        Field& target = targets.emplace_back(as_field(array.field, stretch, array.type));
        const std::size_t bytes = Schema({target}).record_bytes();
        target.offset = std::exchange(row_bytes, row_bytes + bytes);
    }
    for (std::size_t i = 0; i < stretches.size(); ++i) {
        Field source = as_field(array.field, stretches[i], stretches[i].field->type);
        source.offset = stretches[i].offset;
        if (stretches[i].field->key && (array.type == Type::int64 || array.type == Type::uint64)) {
            source.type = array.type;  // A key converts by its bits.
        }
        routes.push_back(
            {Converter(Schema({source}, schema.record_bytes()), Schema({targets[i]}, row_bytes)),
             array.out.data(), row_bytes});
    }
    return array.out.size() / row_bytes;
}

}  // namespace

std::uint64_t read_arrays(const Reader& reader, const std::vector<FieldArray>& arrays,
                          const Query& query) {
    if (arrays.empty()) {
        raise(ErrorCode::invalid_argument, "read_arrays needs at least one array");
    }
    std::vector<Route> routes;
    std::vector<Column> columns;
    Query bounded = query;
    for (const FieldArray& array : arrays) {
        analysis::require_column_units(reader, array.field, array.unit);
        const std::vector<Column> more = reader.schema().columns(array.field);
        columns.insert(columns.end(), more.begin(), more.end());
        bounded.limit = std::min(add_routes(reader.schema(), array, routes),
                                 bounded.limit.value_or(std::numeric_limits<std::uint64_t>::max()));
    }
    std::uint64_t rows = 0;
    Scan scan = reader.scan(bounded, columns);
    while (const Chunk* chunk = scan.next()) {
        for (const Route& route : routes) {
            route.converter(chunk->data.data(), route.out + rows * route.row_bytes, chunk->records);
        }
        rows += chunk->records;
    }
    return rows;
}

}  // namespace hlog
