#include "write/stream.hpp"

#include <algorithm>
#include <utility>

#include <hlog/limits.hpp>

#include "model/message.hpp"
#include "write/io_mode.hpp"
#include "write/open_log.hpp"

namespace hlog::write {

Stream::Stream(const detail::OpenLog& log, std::uint64_t writer, bool has_timer)
    : BlockBuffer(log.layout),
      plain_bytes_(log.tables.size() == 1 && log.packers[0].pack.only_copies()
                       ? log.layout.record_bytes
                       : 0),
      log_(log),
      out_(log),
      background_(make_block_queue(log)),
      progress_{.writer = writer, .open_batch = log.plan.first_batch},
      block_batch_(log.plan.first_batch),
      has_timer_(has_timer) {
    restart_interval();
    begin_block();
}

Stream::~Stream() {
    if (drafts_) {
        drafts_->stream = nullptr;
    }
}

template <class... Parts>
void Stream::refuse(ErrorCode code, const Parts&... parts) const {
    raise(code, log_.subject, ": ", parts...);
}

void Stream::stop_if_forked() {
    if (log_.owner.is_parent()) [[unlikely]] {
        stop(Error(ErrorCode::invalid_argument, forked_message));
    }
}

void Stream::check_usable() {
    stop_if_forked();
    if (failure_) {
        reset(0);  // An inlined append has just used the one record's room.
        refuse(failure_->code(), failure_->what());
    }
}

void Stream::check_grouping() const {
    if (!log_.options.grouping_known) {
        refuse(ErrorCode::invalid_argument,
               "a log whose grouping is unknown takes only single records and unnamed histories");
    }
}

template <class Step>
void Stream::write_or_stop(Step step) {
    stop_if_forked();
    if (const auto error = failure_ ? std::nullopt : failure_of(step)) {
        stop(*error);
    }
}

template <class Step>
void Stream::write_or_raise(Step step) {
    write_or_stop(step);
    check_usable();
}

void Stream::stop(const Error& error) {
    if (!failure_) {
        failure_ = error;
    }
    discard();
    limit = next;
}

inline void Stream::set_limit() {
    const std::size_t free = watches_clock_ ? 0 : room();
    limit.store(next + (free - std::min(free, log_.layout.record_bytes)),
                std::memory_order_relaxed);
}

void Stream::watch_clock() {
    watches_clock_ = true;
    limit = nullptr;
}

void Stream::restart_interval() {
    if (const double interval = log_.options.flush_interval; interval > 0) {
        flush_due_ = log_.backend->elapsed() + interval;
        watches_clock_ = !has_timer_;
    }
}

void Stream::begin_block() {
    // Blocks are cut to fill their extent, unless that would make them very small. Where the room
    // or the stored size cannot be foreseen, a block goes on in the next extent.
    const std::uint64_t block_bytes = log_.plan.block_bytes;
    const std::uint64_t left = background_ || log_.layout.compressed ? 0 : out_.room();
    reset(left >= block_bytes / 8 ? std::min(left, block_bytes) : block_bytes);
    block_batch_ = progress_.open_batch;
    set_limit();
}

void Stream::write_block() {
    ++progress_.sequence;
    unflushed_ = unsynced_ = true;
    if (background_) {
        const bool is_long = has_outgrown(log_.plan.block_bytes);
        background_->submit(*this, [this, batch = block_batch_, progress = progress_](auto& block) {
            out_.write(block, batch, progress);
        });
        if (is_long) {
            background_->drain();  // Or the queue could hold many long histories.
        }
    } else {
        out_.write(*this, block_batch_, progress_);
    }
    begin_block();
}

void Stream::end_block() {
    write_or_raise([this] { write_block(); });
}

void Stream::write_marker() {
    drain();
    out_.write_marker(progress_);
    out_.drain();
    begin_block();
}

void Stream::drain() {
    if (background_) {
        background_->drain();
    }
    out_.drain();
    unflushed_ = false;
}

void Stream::after_append() {
    check_usable();
    if (watches_clock_ && log_.backend->elapsed() >= flush_due_) {
        flush();
    } else if (room() < log_.layout.record_bytes && !empty()) {
        end_block();
    }
    set_limit();
}

void Stream::put(const std::byte* records, std::size_t count) {
    log_.packers[0].pack(records, next, count);
    next += count * log_.layout.record_bytes;
}

void Stream::append(const void* record) {
    if (try_append(record)) {
        return;
    }
    if (log_.tables.size() > 1) {
        return append_each_to_tables(record, 1);
    }
    put(static_cast<const std::byte*>(record), 1);
    if (next > limit.load(std::memory_order_relaxed)) {
        after_append();
    }
}

void Stream::append(std::uint64_t id, const void* records, std::size_t count) {
    // As the typed append does, pack in place what fits the block.
    const Packer& packer = log_.packers.front();
    const std::byte* const end = limit.load(std::memory_order_relaxed);
    if (log_.layout.others.empty() && count != 0 && count <= limits::history_bytes &&
        end != nullptr && std::cmp_less_equal(count * packer.packed_bytes, end - next)) {
        packer.check_keys(id, records, count, log_.subject);
        packer.pack(records, next, count);
        if (accept_packed(count)) {
            return;
        }
    }
    const TableRows rows{records, count};
    append(id, {&rows, 1});
}

bool Stream::accept_packed(std::size_t count) {
    if (!log_.options.grouping_known || log_.owner.is_parent()) [[unlikely]] {
        return false;
    }
    next += count * log_.layout.record_bytes;
    if (count > 1) {
        join_last(count);
        set_limit();
    }
    return true;
}

void Stream::append_each(const void* records, std::size_t count) {
    check_usable();
    if (log_.tables.size() > 1) {
        return append_each_to_tables(records, count);
    }
    const auto* bytes = static_cast<const std::byte*>(records);
    while (count != 0) {
        const std::size_t fitting =
            std::clamp<std::size_t>(room() / log_.layout.record_bytes, 1, count);
        put(bytes, fitting);
        after_append();
        bytes += fitting * log_.packers[0].source_bytes;
        count -= fitting;
    }
}

void Stream::append_unnamed(std::uint64_t histories) {
    check_usable();
    if (histories > INT64_MAX - unnamed_total_) {
        refuse(ErrorCode::limit, "one appender can count at most 2^63 - 1 unnamed histories");
    }
    unnamed_total_ += histories;
    add_unnamed(histories);
    after_append();
}

void Stream::flush() {
    write_or_raise([this] {
        if (!empty()) {
            write_block();
        }
        if (unflushed_) {
            drain();
            log_.backend->check_not_deleted(*log_.file);
        }
        restart_interval();
    });
}

void Stream::sync() {
    flush();
    write_or_raise([this] {
        if (!unsynced_) {
            return;
        }
        log_.file->sync();
        log_.backend->check_not_deleted(*log_.file);
        if (!log_.options.sync_on_close && progress_.synced == 0) {
            log_.backend->sync_name(log_.absolute_path);  // Opening has not.
        }
        progress_.synced = progress_.sequence;
        unsynced_ = false;
        write_marker();
    });
}

void Stream::check_batch(std::uint64_t batch) const {
    if (batch < progress_.open_batch) {
        refuse(ErrorCode::invalid_argument, "batch ", batch, " cannot follow batch ",
               progress_.open_batch, ", as batches never decrease");
    }
    if (batch != progress_.open_batch && unfinished() != 0) {
        refuse(ErrorCode::invalid_argument, "batch ", progress_.open_batch,
               " cannot end with unfinished histories, of which it has ", unfinished());
    }
}

void Stream::set_batch(std::uint64_t batch) {
    check_usable();
    check_batch(batch);
    sets_batches_ = true;
    if (batch != progress_.open_batch) {
        progress_.open_batch = batch;
        unsynced_ = true;
        write_or_raise([this] {
            empty() ? write_marker() : write_block();
            drain();
        });
    }
}

bool Stream::done(std::uint64_t id) const {
    if (!log_.layout.keyed) {
        refuse(ErrorCode::invalid_argument,
               "a log without a key does not know its histories' IDs; use resumed_histories()");
    }
    asked_done_.store(true, std::memory_order_relaxed);
    return log_.plan.finished.contains(batch(), id);
}

void Stream::finish_blocks() {
    // Even a stream that has stopped must wait for its threads.
    if (const auto error = failure_of([this] { drain(); })) {
        stop(*error);
    }
    background_.reset();
    write_or_stop([this] {
        if (!empty()) {
            ++progress_.sequence;
            out_.write_last(*this, block_batch_, progress_);
            out_.drain();
        }
    });
    out_.release();
    if (failure_) {
        out_.discard();
    }
}

void Stream::write_deferred(std::uint64_t offset) {
    write_or_stop([&] { out_.write_deferred(offset, progress_); });
    out_.discard();
}

}  // namespace hlog::write
