#pragma once

// What describes a log's content: its schema and its attributes.

#include <hlog/attributes.hpp>
#include <hlog/schema.hpp>

#include "format/bytes.hpp"

namespace hlog::format {

void encode(Encoder& out, const Schema& schema);
Schema decode_schema(Decoder& in);

/// The part of a schema that the digest covers.
void encode_for_digest(Encoder& out, const Schema& schema);

/// Raises `ErrorCode::limit` for attributes that are too large.
void check_size(const Attributes& attributes);

void encode(Encoder& out, const Attributes& attributes);
Attributes decode_attributes(Decoder& in);

/// `base` with `later` added; where names clash, `later` wins.
Attributes joined(Attributes base, const Attributes& later);

}  // namespace hlog::format
