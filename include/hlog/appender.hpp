#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <hlog/export.hpp>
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

}  // namespace detail

/// A handle to one thread's stream of histories, for records laid out as a run-time `Schema`.
///
/// No call waits for another rank or thread to do anything. One thread at a time may use an
/// appender, while its writer lives. A refused argument changes nothing; after a failed write,
/// every call that would write raises the same error.
class HLOG_API RawAppender {
public:
    /// Finishes a history of one record.
    void append(const void* record);

    /// Finishes history `id` with `count` records, which may be none. Refuses a record whose
    /// key is not `id`. A log without a key ignores `id`. Refused without
    /// `Options::grouping_known`.
    void append(std::uint64_t id, const void* records, std::size_t count);

    /// Finishes `count` histories of one record each.
    void append_each(const void* records, std::size_t count);

    /// Counts finished histories that left no record and whose IDs are not known.
    void append_unnamed(std::uint64_t histories);

    /// Writes what is buffered. It then survives the death of any process.
    void flush();

    /// Flushes and waits for the disk. It then survives node failure and power loss.
    void sync();

    /// Flushes, marks the batches before `batch` as ended, and labels what follows.
    /// Batches never decrease, and the current one writes nothing.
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

private:
    friend class RawWriter;
    friend class write::Stream;
    void passed_limit();
    bool accept_packed(std::size_t count);

    detail::Cursor* cursor_;
};

namespace detail {

/// Puts typed `append` calls in place of those of `Raw`. `RawAppender` has their contracts.
template <class T, class Raw>
class Typed : public Raw {
public:
    explicit Typed(Raw raw) : Raw(std::move(raw)) {}

    [[gnu::always_inline]] void append(const T& record) { this->append_packed(record); }

    void append(std::uint64_t id, std::span<const T> records) { this->append_packed(id, records); }

    void append_each(std::span<const T> records) {
        Raw::append_each(records.data(), records.size());
    }
};

}  // namespace detail

/// A `RawAppender` for a described struct: `append(record)`, `append(id, records)` and
/// `append_each(records)`.
template <class T>
using Appender = detail::Typed<T, RawAppender>;

}  // namespace hlog
