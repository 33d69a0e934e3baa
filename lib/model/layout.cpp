#include "model/layout.hpp"

namespace hlog {

Layout::Layout(const Schema& any, bool may_compress)
    : schema(any.packed()),
      record_bytes(schema.record_bytes()),
      keyed(schema.key() != nullptr),
      key_offset(keyed ? schema.key()->offset : 0),
      bounded(schema.bounded_columns()),
      compressed(may_compress) {}

Layout::Layout(const TableSchemas& tables, bool may_compress)
    : Layout(tables.front().schema, may_compress) {
    log_tables = tables.size();
    for (std::size_t place = 1; place < tables.size(); ++place) {
        others.emplace_back(tables[place].schema, may_compress).log_tables = log_tables;
    }
}

}  // namespace hlog
