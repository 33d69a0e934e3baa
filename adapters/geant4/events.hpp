#pragma once

/// Which records of a log go to which event. Geant4 hands events to workers as they become free,
/// so each worker must be able to look up any event on its own. It loads a *window* of consecutive
/// events at a time. Nothing here needs Geant4.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <hlog/reader.hpp>

namespace hlog::geant4 {

/// Consecutive events of one batch, with their packed records.
class EventWindow {
public:
    [[nodiscard]] bool has(std::uint64_t event) const { return event - first_ < events_; }
    [[nodiscard]] std::span<const std::byte> records(std::uint64_t event) const;

private:
    friend class BatchEvents;

    struct Group {
        std::size_t offset = 0;
        std::size_t bytes = 0;
    };

    std::uint64_t first_ = 0;
    std::uint64_t events_ = 0;
    std::vector<std::byte> data_;
    /// Dealt evenly to the events. Where there are more of them than events, they lie in order.
    std::vector<Group> groups_;
};

/// The events that replay one batch. Thread-safe.
///
/// If its IDs have no gaps, the events follow them, however the log was written. Otherwise they
/// follow the stored order, with the empty histories spread evenly, so that the first events are a
/// fair sample even of an import, which has them all at its end.
class BatchEvents {
public:
    /// One for each batch in `range` that has events, in order. `where` drops records, not events.
    static std::vector<BatchEvents> of(const Reader& log, std::optional<Range> range,
                                       const std::string& where);

    [[nodiscard]] std::uint64_t batch() const { return query_.batch->first; }
    [[nodiscard]] std::uint64_t events() const { return events_; }

    /// Fills `window` with `event` and its neighbours.
    void load(std::uint64_t event, EventWindow& window) const;

private:
    struct Totals;

    BatchEvents(const Reader& log, std::uint64_t batch, const Totals& totals);
    [[nodiscard]] std::uint64_t events_in(Share share, const Totals& totals) const;

    Reader log_;
    Query query_;
    std::uint64_t events_ = 0;
    std::optional<std::uint64_t> first_id_;  ///< Present if the events follow the IDs.
    std::uint64_t ids_in_window_ = 0;
    /// Otherwise each window is a share of the batch. These are their first events.
    std::vector<std::uint64_t> share_starts_;
};

/// `value * numerator / denominator`, rounded down, without overflow.
inline std::uint64_t part_of(std::uint64_t value, std::uint64_t numerator,
                             std::uint64_t denominator) {
    return static_cast<std::uint64_t>(__uint128_t{value} * numerator / denominator);
}

}  // namespace hlog::geant4
