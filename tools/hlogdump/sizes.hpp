#pragma once

#include <cstdint>

#include <hlog/reader.hpp>

namespace hlog::dump {

/// What the payloads of the blocks that `query` reaches take. It reads their whole index.
std::uint64_t stored_bytes(const Reader& reader, const Query& query = {});

/// What the records of all tables take, uncompressed.
std::uint64_t raw_bytes(const Reader& reader);

}  // namespace hlog::dump
