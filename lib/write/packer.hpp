#pragma once

#include <cstddef>
#include <cstdint>

#include <hlog/converter.hpp>

#include "model/element.hpp"
#include "model/message.hpp"

namespace hlog::write {

/// Takes one table's records from the caller's layout to the file's.
struct Packer {
    explicit Packer(const Schema& schema)
        : pack(schema, schema.packed()),
          source_bytes(schema.record_bytes()),
          packed_bytes(schema.packed().record_bytes()),
          keyed(schema.key() != nullptr),
          key_offset(keyed ? schema.key()->offset : 0) {}

    /// Raises unless each of the caller's records has the key `id`. `subject` starts the message.
    void check_keys(std::uint64_t id, const void* records, std::size_t count,
                    const std::string& subject) const {
        const auto* const bytes = static_cast<const std::byte*>(records);
        for (std::size_t i = 0; keyed && i < count; ++i) {
            if (const auto key = load<std::uint64_t>(bytes + i * source_bytes + key_offset);
                key != id) {
                raise(ErrorCode::invalid_argument, subject, ": record ", i, " of history ", id,
                      " has the key ", key, "; all records of a history must carry its ID");
            }
        }
    }

    Converter pack;
    std::size_t source_bytes;
    std::size_t packed_bytes;
    bool keyed;
    std::size_t key_offset;  ///< In the caller's records.
};

}  // namespace hlog::write
