#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include <hlog/appender.hpp>
#include <hlog/error.hpp>
#include <hlog/info.hpp>

#include "write/block_buffer.hpp"
#include "write/block_queue.hpp"
#include "write/block_writer.hpp"
#include "write/draft.hpp"

namespace hlog::detail {
class OpenLog;
}

namespace hlog::write {

/// Collects one appender's histories, and decides when they are written: by this thread, or by one
/// in the background. `RawAppender` has the contracts.
class Stream : private BlockBuffer {
public:
    /// Without a `FlushTimer`, a flush interval makes every append read the clock.
    Stream(const detail::OpenLog& log, std::uint64_t writer, bool has_timer);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    detail::Cursor* cursor() { return this; }
    static Stream& of(const RawAppender& appender) {
        return static_cast<Stream&>(*appender.cursor_);
    }

    /// Appends a record if a copy is all that it takes.
    [[nodiscard]] bool try_append(const void* record) noexcept {
        std::byte* const to = next;
        if (plain_bytes_ == 0 || to + plain_bytes_ > limit.load(std::memory_order_relaxed))
            [[unlikely]] {
            return false;
        }
        next = to + plain_bytes_;
        std::memcpy(to, record, plain_bytes_);
        return true;
    }

    void append(const void* record);
    void append(std::uint64_t id, const void* records, std::size_t count);
    void append_each(const void* records, std::size_t count);
    void append_unnamed(std::uint64_t histories);

    /// Takes the `count` records at the cursor, which end within its limit, as one history. Returns
    /// false, with nothing changed, if `append` would refuse them.
    [[nodiscard]] bool accept_packed(std::size_t count);

    void append(std::uint64_t id, std::span<const TableRows> given);
    void append(const Draft& draft);
    [[nodiscard]] RawOpenHistory begin_history(std::uint64_t id);

    // A history whose caller packs the records: `tables` has their count for each table.

    /// Gives the place for each table's records. Nothing is appended yet.
    void make_room(std::uint64_t id, std::span<const TableRows> tables, std::byte** places);
    void accept_packed(std::uint64_t id, std::span<const TableRows> tables);

    /// The histories that were begun, and neither finished nor discarded.
    [[nodiscard]] std::uint64_t unfinished() const;

    /// Follows an append that went past the cursor's limit.
    void after_append();

    void flush();
    void sync();
    /// Raises if `set_batch` would refuse `batch`.
    void check_batch(std::uint64_t batch) const;
    void set_batch(std::uint64_t batch);
    [[nodiscard]] std::uint64_t batch() const { return progress_.open_batch; }
    [[nodiscard]] bool done(std::uint64_t id) const;

    // These two are for the flush timer's thread.

    /// When `Options::flush_interval` runs out, on the backend's clock.
    [[nodiscard]] double flush_due() const { return flush_due_; }

    /// Makes each append read the clock, until the next flush.
    void watch_clock();

    // What the program has done with this stream, from which close tells where to resume.
    [[nodiscard]] bool has_blocks() const { return progress_.sequence != 0; }
    [[nodiscard]] bool sets_batches() const { return sets_batches_; }
    [[nodiscard]] bool was_asked_done() const { return asked_done_; }

    /// For a copy of other logs: where those would resume.
    std::optional<ResumePoint> inherited;

    /// Makes all later calls raise `error`, unless they already raise another.
    void stop(const Error& error);
    [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

    // The steps of closing, in order. They do not raise, but stop the stream.

    /// Ends the background threads, writes the last block if that takes no new extent, and
    /// releases the rest of the extent.
    void finish_blocks();

    /// Writes the last block, if `finish_blocks` has left it.
    void write_deferred(std::uint64_t offset);

    /// Only after `finish_blocks`.
    [[nodiscard]] BlockWriter& written() { return out_; }

private:
    /// Runs `step` unless the stream has stopped, and stops the stream if it fails.
    template <class Step>
    void write_or_stop(Step step);
    /// The same, and then raises if the stream has stopped.
    template <class Step>
    void write_or_raise(Step step);
    template <class... Parts>
    [[noreturn]] void refuse(ErrorCode code, const Parts&... parts) const;

    void stop_if_forked();
    void check_usable();
    void check_grouping() const;
    void append_each_to_tables(const void* records, std::size_t count);
    /// Writes the block, or raises.
    void end_block();
    void restart_interval();
    void put(const std::byte* records, std::size_t count);
    void write_block();
    void write_marker();
    /// Returns once every block that was ended is in the file.
    void drain();
    void begin_block();
    void set_limit();

    std::size_t plain_bytes_;  ///< The size of a record that needs no packing, or 0.
    const detail::OpenLog& log_;
    BlockWriter out_;  ///< Belongs to the background thread while that has blocks.
    std::unique_ptr<BlockQueue> background_;
    format::WriterProgress progress_;
    std::uint64_t block_batch_;
    std::uint64_t unnamed_total_ = 0;
    bool unflushed_ = false;  ///< Blocks have ended since the last `drain`.
    bool unsynced_ = false;
    bool sets_batches_ = false;
    mutable std::atomic<bool> asked_done_ = false;
    bool has_timer_;
    std::atomic<double> flush_due_ = 0;
    std::atomic<bool> watches_clock_ = false;
    std::optional<Error> failure_;
    std::shared_ptr<Drafts> drafts_;  ///< Made by the first `begin_history`.
    std::vector<TableRows> all_rows_;
};

}  // namespace hlog::write
