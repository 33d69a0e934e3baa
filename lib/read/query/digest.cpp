#include <hlog/reader.hpp>

#include <cinttypes>
#include <cstdio>

#include "format/description.hpp"
#include "read/open/table_source.hpp"
#include "read/query/records_to_read.hpp"

namespace hlog {
namespace {

/// Adds up the hashes of histories.
class HistoryHashes {
public:
    /// `rows` are those of the tables from `source`'s on.
    void add(std::uint64_t batch, std::uint64_t id,
             std::span<const std::span<const std::byte>> rows, const read::TableSource& source) {
        constexpr std::size_t word = sizeof(std::uint64_t);
        std::size_t size = 2 * word;
        for (const std::span<const std::byte> records : rows) {
            size += word + records.size();
        }
        if (size == (2 + rows.size()) * word) {
            return;
        }
        hashed_.reserve(size);
        format::store_u64(hashed_.data(), batch);
        format::store_u64(hashed_.data() + word, id);
        std::byte* at = hashed_.data() + 2 * word;
        for (std::size_t table = 0; table < rows.size(); ++table) {
            const Layout& layout = source->log.layout.table(source.table + table);
            format::store_u64(at, rows[table].size() / layout.record_bytes);
            std::byte* const records = at + word;
            at = std::copy(rows[table].begin(), rows[table].end(), records);
            format::swap_if_big_endian({records, at}, layout);
        }
        const format::Hash128 hash = format::hash128({hashed_.data(), size});
        sum.low += hash.low;
        sum.high += hash.high + (sum.low < hash.low ? 1 : 0);
    }

    format::Hash128 sum;

private:
    Buffer hashed_;
};

}  // namespace

std::string Reader::digest(const Query& query) const {
    const auto source = read::TableSource::of(*this);
    const TableSchemas all = tables();
    const Task task(read::records_to_read(*this, query), Task::Units::records_loaded);
    HistoryHashes hashes;
    std::uint64_t walked = 0;
    if (all.size() == 1) {
        Scan chunks = scan(query);
        while (const Chunk* chunk = chunks.next()) {
            chunk->for_each_history([&](std::span<const std::byte> records) {
                hashes.add(chunk->batch, source.layout().id(records.data()), {&records, 1}, source);
            });
        }
    } else {
        Query as_stored = query;
        as_stored.order = Order::stored;
        HistoryWalk walk = histories(as_stored);
        while (const WholeHistory* history = walk.next()) {
            hashes.add(history->batch, history->id.value_or(0), history->rows, source);
            walked += 1 + walk.skip_unnamed();
        }
    }
    Query unfiltered = query;
    unfiltered.where.clear();
    std::optional<std::uint64_t> finished = count(unfiltered).histories;
    if (finished && all.size() > 1) {
        finished = walked;  // A walk's shares are not a scan's.
    }

    format::Encoder out;
    for (const TableSchema& table : all) {
        format::encode_for_digest(all.size() == 1 ? out : out.string(table.name), table.schema);
    }
    out.u64(hashes.sum.low).u64(hashes.sum.high).u64(finished ? 1 : 0).u64(finished.value_or(0));
    const format::Hash128 hash = format::hash128(out.bytes);
    std::string digits(33, '\0');
    digits.resize(std::snprintf(digits.data(), digits.size(), "%016" PRIx64 "%016" PRIx64,
                                hash.high, hash.low));
    return digits;
}

}  // namespace hlog
