#include <hlog/reader.hpp>

#include <cinttypes>
#include <cstdio>

#include "format/description.hpp"
#include "read/open/source.hpp"
#include "read/query/records_to_read.hpp"

namespace hlog {

std::string Reader::digest(const Query& query) const {
    const Layout& layout = source_->log.layout;
    constexpr std::size_t prefix_bytes = 24;
    format::Hash128 sum;
    Buffer hashed;
    const Task task(read::records_to_read(*this, query), Task::Units::records_loaded);
    Scan chunks = scan(query);
    while (const Chunk* chunk = chunks.next()) {
        chunk->for_each_history([&](std::span<const std::byte> records) {
            hashed.reserve(prefix_bytes + records.size());
            std::byte* const bytes = hashed.data();
            format::store_u64(bytes, chunk->batch);
            format::store_u64(bytes + 8, layout.id(records.data()));
            format::store_u64(bytes + 16, records.size() / layout.record_bytes);
            std::memcpy(bytes + prefix_bytes, records.data(), records.size());
            format::swap_if_big_endian({bytes + prefix_bytes, records.size()}, layout);
            const format::Hash128 hash = format::hash128({bytes, prefix_bytes + records.size()});
            sum.low += hash.low;
            sum.high += hash.high + (sum.low < hash.low ? 1 : 0);
        });
    }
    Query unfiltered = query;
    unfiltered.where.clear();
    const auto histories = count(unfiltered).histories;

    format::Encoder out;
    format::encode_for_digest(out, layout.schema);
    out.u64(sum.low).u64(sum.high).u64(histories ? 1 : 0).u64(histories.value_or(0));
    const format::Hash128 hash = format::hash128(out.bytes);
    std::string digits(33, '\0');
    digits.resize(std::snprintf(digits.data(), digits.size(), "%016" PRIx64 "%016" PRIx64,
                                hash.high, hash.low));
    return digits;
}

}  // namespace hlog
