#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include <hlog/reader.hpp>

#include "model/message.hpp"

#include "read/reader_access.hpp"

namespace hlog::c {

/// A scan that is read into the caller's memory in pieces of the caller's choice.
class RecordStream {
public:
    /// What becomes of the caller's memory past the records stored. Using it can save a copy.
    enum class Rest : std::uint8_t { kept, used };

    /// With `columns`, the bytes of the others may mean nothing.
    RecordStream(const Reader& reader, const Schema& layout, const Query& query,
                 Rest rest = Rest::kept, std::optional<std::span<const Column>> columns = {})
        : convert_(with_context(reader.path(), [&] { return Converter(reader.schema(), layout); })),
          scan_(columns ? reader.scan(query, *columns)
                        : detail::ReaderAccess::scan_for(reader, layout, query)),
          stored_bytes_(reader.schema().record_bytes()),
          record_bytes_(layout.record_bytes()),
          in_place_(rest == Rest::used && convert_.only_copies()) {}

    /// Of one record as it is delivered.
    [[nodiscard]] std::size_t record_bytes() const { return record_bytes_; }

    /// Stores `capacity` records, or all that are left. `stored` counts them, even if this raises.
    void read(std::byte* out, std::size_t capacity, std::size_t& stored) {
        stored = 0;
        while (stored < capacity) {
            std::byte* const to = out + stored * record_bytes_;
            if (!advance({to, in_place_ ? (capacity - stored) * record_bytes_ : 0})) {
                return;
            }
            const std::size_t count = std::min(capacity - stored, chunk_.records - at_);
            const std::byte* const from = chunk_.data.data() + at_ * stored_bytes_;
            if (!in_place_) {
                convert_(from, to, count);
            } else if (from != to) {
                std::memmove(to, from, count * record_bytes_);
            }
            at_ += count;
            stored += count;
        }
    }

    /// The number of records up to the next end of a history; 0 at the end of the scan.
    std::size_t rest_of_history() {
        if (!advance()) {
            return 0;
        }
        if (chunk_.lengths.empty()) {
            return 1;
        }
        while (history_end_ <= at_) {
            history_end_ += chunk_.lengths[next_history_++];
        }
        return history_end_ - at_;
    }

    /// Of the records that were last read or measured.
    [[nodiscard]] std::uint64_t batch() const { return chunk_.batch; }

private:
    bool advance(std::span<std::byte> room = {}) {
        while (at_ == chunk_.records) {
            const Chunk* next = scan_.next(room);
            if (next == nullptr) {
                return false;
            }
            chunk_ = *next;
            at_ = history_end_ = next_history_ = 0;
        }
        return true;
    }

    Converter convert_;
    Scan scan_;
    std::size_t stored_bytes_;
    std::size_t record_bytes_;
    bool in_place_;
    Chunk chunk_;
    std::size_t at_ = 0;
    std::size_t history_end_ = 0;
    std::size_t next_history_ = 0;
};

}  // namespace hlog::c
