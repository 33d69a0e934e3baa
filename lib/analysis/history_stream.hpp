#pragma once

/// Histories one at a time, from a log or from a temporary pile.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <hlog/reader.hpp>
#include <hlog/writer.hpp>

#include "model/task.hpp"

namespace hlog::analysis {

/// Where a history stood in its log.
struct Place {
    std::uint64_t batch = 0;
    std::uint64_t id = 0;  ///< 0 where IDs are not used.
    std::uint64_t row = 0;
};

struct History {
    Place place{};
    std::span<const std::byte> records{};
};

/// A history that outlives its stream's next step.
struct SavedHistory {
    explicit SavedHistory(const History& history)
        : place(history.place), records(history.records.begin(), history.records.end()) {}

    [[nodiscard]] History view() const { return {place, records}; }

    Place place;
    std::vector<std::byte> records;
};

class HistoryStream {
public:
    /// With `by_record`, each record comes as a history of its own. `task` advances by the records
    /// that have gone by.
    HistoryStream(const Reader& reader, const Query& query, bool by_record = false,
                  Task* task = nullptr);

    /// Null at the end. IDs are filled in only in `Order::key`.
    [[nodiscard]] const History* head() const { return chunk_ == nullptr ? nullptr : &head_; }
    void advance();

    /// The records that have come so far.
    [[nodiscard]] std::uint64_t rows() const { return rows_; }

private:
    Scan scan_;
    std::size_t record_bytes_;
    std::optional<std::size_t> key_offset_;
    bool by_record_;
    Task* task_;
    const Chunk* chunk_ = nullptr;
    std::size_t next_byte_ = 0;
    std::size_t next_history_ = 0;
    std::uint64_t rows_ = 0;
    History head_;
};

/// Sorts histories by a number of the caller's, in bounded memory: they go to a temporary log
/// whose key is that number. Nothing is created before the first `add`.
class Pile {
public:
    explicit Pile(std::size_t record_bytes);

    /// `group` sorts before `number`, and never decreases.
    void add(std::uint64_t number, const History& history, std::uint64_t group = 0);

    /// Ends the adding. `head` and `advance` then go through the histories.
    void sort(std::size_t memory_bytes);

    [[nodiscard]] const History* head() const { return at_end_ ? nullptr : &head_; }
    [[nodiscard]] std::uint64_t number() const { return number_; }
    void advance();

private:
    /// Precedes a history's records. The two are cut into pieces, one to a record of the log.
    struct Label {
        Place place;
        std::uint64_t bytes;
    };

    std::size_t piece_bytes_;
    std::optional<RawWriter> writer_;
    std::optional<Reader> reader_;
    std::optional<HistoryStream> sorted_;
    std::vector<std::byte> whole_;
    std::vector<std::byte> pieces_;
    History head_;
    std::uint64_t number_ = 0;
    bool at_end_ = true;
};

}  // namespace hlog::analysis
