#include "model/layout.hpp"

namespace hlog {

Layout::Layout(const Schema& any, bool may_compress)
    : schema(any.packed()),
      record_bytes(schema.record_bytes()),
      keyed(schema.key() != nullptr),
      key_offset(keyed ? schema.key()->offset : 0),
      bounded(schema.bounded_columns()),
      compressed(may_compress) {}

}  // namespace hlog
