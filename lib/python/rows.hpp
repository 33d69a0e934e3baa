#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include <hlog/scan.hpp>

namespace hlog::python {

/// A scan that is read in pieces of the caller's choice, with each row's batch and history.
class Rows {
public:
    Rows(Scan scan, std::size_t record_bytes)
        : scan_(std::move(scan)), record_bytes_(record_bytes) {}

    /// Fills `out` with packed records unless the scan ends first, and returns their number.
    ///
    /// `batches` and `numbers` are empty, or get each row's batch and the number of its history in
    /// this scan. With `whole_within`, it begins no history that would end past so many rows.
    /// Every call on one scan must ask for the same things.
    std::size_t read(std::span<std::byte> out, std::span<std::uint64_t> batches,
                     std::span<std::uint64_t> numbers, std::optional<std::size_t> whole_within) {
        const std::size_t capacity = out.size() / record_bytes_;
        std::size_t stored = 0;
        while (stored < capacity && advance(out.subspan(stored * record_bytes_))) {
            std::size_t count = std::min(capacity - stored, rest_.records);
            if (whole_within || !numbers.empty()) {
                count = pass_histories(count, numbers.empty() ? numbers : numbers.subspan(stored),
                                       whole_within.value_or(SIZE_MAX) - stored);
            }
            if (count == 0) {
                break;
            }
            if (!batches.empty()) {
                std::fill_n(&batches[stored], count, rest_.batch);
            }
            std::byte* const to = &out[stored * record_bytes_];
            if (to != rest_.data.data()) {
                std::memmove(to, rest_.data.data(), count * record_bytes_);
            }
            rest_.data = rest_.data.subspan(count * record_bytes_);
            rest_.records -= count;
            stored += count;
        }
        return stored;
    }

    /// Between two histories: the length of the next, or 0 at the end.
    std::size_t next_length() { return advance({}) ? first_length() : 0; }

    [[nodiscard]] std::optional<std::uint64_t> batch_with_repeats() const {
        return scan_.batch_with_repeats();
    }

private:
    /// A chunk that lands in `room` fits it, so none of it is left there when `read` returns.
    bool advance(std::span<std::byte> room) {
        while (rest_.records == 0) {
            const Chunk* const next = scan_.next(room);
            if (next == nullptr) {
                return false;
            }
            rest_ = *next;
        }
        return true;
    }

    [[nodiscard]] std::size_t first_length() const {
        return rest_.lengths.empty() ? 1 : rest_.lengths.front();
    }

    /// Passes over up to `rows` rows of the chunk, and returns how many.
    std::size_t pass_histories(std::size_t rows, std::span<std::uint64_t> numbers,
                               std::size_t whole_within) {
        std::size_t passed = 0;
        while (passed < rows) {
            if (left_in_history_ == 0) {
                if (first_length() > whole_within - passed) {
                    break;
                }
                left_in_history_ = first_length();
                rest_.lengths = rest_.lengths.subspan(rest_.lengths.empty() ? 0 : 1);
                ++begun_;
            }
            const std::size_t count = std::min(left_in_history_, rows - passed);
            if (!numbers.empty()) {
                std::fill_n(&numbers[passed], count, begun_ - 1);
            }
            left_in_history_ -= count;
            passed += count;
        }
        return passed;
    }

    Scan scan_;
    std::size_t record_bytes_;
    Chunk rest_;  ///< What is left of the current chunk.
    std::size_t left_in_history_ = 0;
    std::uint64_t begun_ = 0;
};

}  // namespace hlog::python
