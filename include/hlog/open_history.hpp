#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include <hlog/export.hpp>
#include <hlog/record.hpp>

namespace hlog {

namespace write {
struct Draft;
}

/// A history that is built step by step, for records laid out as a run-time `Schema`. Any number
/// may be open at once. Nothing of it is in the log before `finish`.
///
/// One thread at a time may use it. `finish` and `discard` also use the appender that began it.
/// If it is destroyed without either, or is still open at `close`, `close` raises an error once it
/// has closed the log.
class HLOG_API RawOpenHistory {
public:
    explicit RawOpenHistory(std::unique_ptr<write::Draft> draft);
    RawOpenHistory(RawOpenHistory&& other) noexcept;
    RawOpenHistory& operator=(RawOpenHistory&& other) noexcept;
    ~RawOpenHistory();

    /// Copies `count` records to the table at that place, from 0. Refuses a record whose key is not
    /// the history's ID.
    void add(std::size_t table, const void* records, std::size_t count = 1);

    /// Appends the history, with or without records. It takes no more calls.
    void finish();

    /// Gives it up on purpose, as a job does that must stop. It is not counted, and a resume finds
    /// it not done. Does nothing if it has been finished.
    void discard();

protected:
    template <class T>
    void add_packed(std::size_t table, const T& record) {
        if (detail::key_difference(record, id_) == 0) [[likely]] {
            detail::pack(extend(table, 1), record);
        } else {
            add(table, &record);  // Refuses it.
        }
    }

private:
    /// Returns the place for `count` more packed records.
    std::byte* extend(std::size_t table, std::size_t count);
    [[nodiscard]] write::Draft& draft() const;

    std::unique_ptr<write::Draft> draft_;
    std::uint64_t id_;
};

/// A `RawOpenHistory` for a log whose tables hold these described structs.
template <class... T>
class OpenHistory : private RawOpenHistory {
public:
    explicit OpenHistory(RawOpenHistory raw) : RawOpenHistory(std::move(raw)) {}

    /// Adds a record to the table that has its type.
    template <class Record>
    void add(const Record& record) {
        constexpr std::array fits{std::is_same_v<Record, T>...};
        static_assert(std::count(fits.begin(), fits.end(), true) == 1,
                      "hlog: exactly one table must have this type; if several do, use add<N>");
        constexpr auto table = std::find(fits.begin(), fits.end(), true) - fits.begin();
        add_packed(table, record);
    }

    /// Adds a record to the table at that place, from 0.
    template <std::size_t Table>
    void add(const std::tuple_element_t<Table, std::tuple<T...>>& record) {
        add_packed(Table, record);
    }

    using RawOpenHistory::discard;
    using RawOpenHistory::finish;
};

}  // namespace hlog
