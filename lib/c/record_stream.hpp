#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <hlog/reader.hpp>

#include "model/message.hpp"

namespace hlog::c {

/// A scan that is read into the caller's memory in pieces of the caller's choice.
class RecordStream {
public:
    RecordStream(const Reader& reader, const Schema& layout, const Query& query)
        : convert_(concerning(reader.path(), [&] { return Converter(reader.schema(), layout); })),
          scan_(reader.scan(query)),
          stored_bytes_(reader.schema().record_bytes()),
          record_bytes_(layout.record_bytes()) {}

    /// Of one record as it is delivered.
    [[nodiscard]] std::size_t record_bytes() const { return record_bytes_; }

    /// Stores `capacity` records, or all that are left. `stored` counts them, even if this raises.
    void read(std::byte* out, std::size_t capacity, std::size_t& stored) {
        stored = 0;
        while (stored < capacity && advance()) {
            const std::size_t count = std::min(capacity - stored, chunk_.records - at_);
            convert_(chunk_.data.data() + at_ * stored_bytes_, out + stored * record_bytes_, count);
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
    bool advance() {
        while (at_ == chunk_.records) {
            const Chunk* next = scan_.next();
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
    Chunk chunk_;
    std::size_t at_ = 0;
    std::size_t history_end_ = 0;
    std::size_t next_history_ = 0;
};

}  // namespace hlog::c
