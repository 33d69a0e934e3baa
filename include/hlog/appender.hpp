#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <hlog/export.hpp>
#include <hlog/open_history.hpp>
#include <hlog/record.hpp>

namespace hlog {

namespace write {
class Stream;
}

namespace detail {

/// Where the next packed record goes. There is always room for one.
struct Cursor {
    std::byte* next = nullptr;
    /// An append that ends past this calls the library. The flush timer's thread may lower it.
    std::atomic<std::byte*> limit = nullptr;
};

/// One table's records in a history: none, one, or a range of them.
template <class T>
struct RowsOf {
    RowsOf() = default;
    RowsOf(const T& record) : records(&record, 1) {}
    template <class Range,
              class = std::enable_if_t<std::is_convertible_v<Range, std::span<const T>>>>
    RowsOf(Range&& range) : records(std::forward<Range>(range)) {}

    std::span<const T> records{};
};

}  // namespace detail

/// One table's records in a history.
struct TableRows {
    const void* records = nullptr;
    std::size_t count = 0;
};

/// A handle to one thread's stream of histories, for records laid out as a run-time `Schema`.
///
/// No call waits for another rank or thread to do anything. One thread at a time may use an
/// appender, while its writer lives. A refused argument changes nothing; after a failed write,
/// every call that would write raises the same error. A call that names no table gives records to
/// the first, and none to the others.
class HLOG_API RawAppender {
public:
    /// Finishes a history of one record.
    void append(const void* record);

    /// Finishes history `id` with `count` records, which may be none. Refuses a record whose
    /// key is not `id`. A log without a key ignores `id`. Refused without
    /// `Options::grouping_known`.
    void append(std::uint64_t id, const void* records, std::size_t count);

    /// The same, with the records of each table in turn. Those past the end of `tables` get none.
    void append(std::uint64_t id, std::span<const TableRows> tables);

    /// Begins history `id`, which then takes its records one at a time.
    [[nodiscard]] RawOpenHistory begin_history(std::uint64_t id);

    /// Finishes `count` histories of one record each.
    void append_each(const void* records, std::size_t count);

    /// Counts finished histories that left no record and whose IDs are not known.
    void append_unnamed(std::uint64_t histories);

    /// Writes what is buffered. It then survives the death of any process.
    void flush();

    /// Flushes and waits for the disk. It then survives node failure and power loss.
    void sync();

    /// Flushes, marks the batches before `batch` as ended, and labels what follows.
    /// Batches never decrease, and the current one writes nothing. Refuses another while a history
    /// that this appender began is open.
    void set_batch(std::uint64_t batch);

    /// The current batch. After a resume it starts at the first one that may be incomplete.
    [[nodiscard]] std::uint64_t batch() const;

    /// Whether an earlier run finished history `id` in the current batch, with or without
    /// records. Refused for a log without a key.
    [[nodiscard]] bool done(std::uint64_t id) const;

protected:
    explicit RawAppender(detail::Cursor* cursor) : cursor_(cursor) {}

    template <class T>
    [[gnu::always_inline]] void append_packed(const T& record) {
        detail::Cursor& cursor = *cursor_;
        std::byte* const end = detail::pack(cursor.next, record);
        cursor.next = end;
        if (end > cursor.limit.load(std::memory_order_relaxed)) [[unlikely]] {
            passed_limit();
        }
    }

    /// Packs a history in place if it fits the block. `append` does all else, refusals included.
    template <class T>
    [[gnu::flatten]] void append_packed(std::uint64_t id, std::span<const T> records) {
        std::byte* out = cursor_->next;
        const std::byte* const limit = cursor_->limit.load(std::memory_order_relaxed);
        if (!records.empty() && limit != nullptr &&
            std::cmp_less_equal(records.size() * detail::packed_bytes<T>(), limit - out)) {
            std::uint64_t wrong_bits = 0;
            for (const T& record : records) {
                wrong_bits |= detail::key_difference(record, id);
                out = detail::pack_from_memory(out, record, detail::member_indices<T>);
            }
            if (wrong_bits == 0 && accept_packed(records.size())) [[likely]] {
                return;
            }
        }
        append(id, records.data(), records.size());
    }

    /// The same for several tables.
    template <class... T>
    [[gnu::flatten]] void append_packed_tables(std::uint64_t id, std::span<const T>... records) {
        const std::array tables{TableRows{records.data(), records.size()}...};
        std::array<std::byte*, sizeof...(T)> places{};
        make_room(id, tables, places.data());
        std::uint64_t wrong_bits = 0;
        const auto pack_all = [&wrong_bits, id](std::byte* out, auto rows) {
            for (const auto& record : rows) {
                wrong_bits |= detail::key_difference(record, id);
                out = detail::pack(out, record);
            }
        };
        auto place = places.begin();
        (pack_all(*place++, records), ...);
        wrong_bits == 0 ? accept_packed(id, tables) : append(id, tables);
    }

private:
    friend class RawWriter;
    friend class write::Stream;
    void passed_limit();
    bool accept_packed(std::size_t count);
    void make_room(std::uint64_t id, std::span<const TableRows> tables, std::byte** places);
    void accept_packed(std::uint64_t id, std::span<const TableRows> tables);

    detail::Cursor* cursor_;
};

namespace detail {

/// Puts typed `append` calls in place of those of `Raw`. `RawAppender` has their contracts.
template <class T, class Raw, class... More>
class Typed : public Raw {
public:
    explicit Typed(Raw raw) : Raw(std::move(raw)) {}

    /// Each table takes a record, a range of them, or `{}`.
    void append(std::uint64_t id, RowsOf<T> first, RowsOf<More>... others) {
        this->append_packed_tables(id, first.records, others.records...);
    }

    [[nodiscard]] OpenHistory<T, More...> begin_history(std::uint64_t id) {
        return OpenHistory<T, More...>(Raw::begin_history(id));
    }

    void append_each() = delete;
};

/// For one table.
template <class T, class Raw>
class Typed<T, Raw> : public Raw {
public:
    explicit Typed(Raw raw) : Raw(std::move(raw)) {}

    [[nodiscard]] OpenHistory<T> begin_history(std::uint64_t id) {
        return OpenHistory<T>(Raw::begin_history(id));
    }

    [[gnu::always_inline]] void append(const T& record) { this->append_packed(record); }

    void append(std::uint64_t id, std::span<const T> records) { this->append_packed(id, records); }

    void append_each(std::span<const T> records) {
        Raw::append_each(records.data(), records.size());
    }
};

}  // namespace detail

/// A `RawAppender` for a described struct: `append(record)`, `append(id, records)` and
/// `append_each(records)`. With a struct for each of several tables: `append(id, rows...)`.
template <class T, class... More>
using Appender = detail::Typed<T, RawAppender, More...>;

}  // namespace hlog
