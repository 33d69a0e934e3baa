// The public writer and appender, which hand over to the streams.

#include <hlog/writer.hpp>

#include <algorithm>
#include <atomic>

#include "model/message.hpp"
#include "write/open.hpp"
#include "write/open_log.hpp"

namespace hlog {
namespace {

using write::Stream;

/// Runs `step` on every stream, even if it fails on some, and then raises the first error.
template <class Step>
void on_all_streams(detail::OpenLog& log, Step step) {
    std::optional<Error> first;
    for (const auto& stream : log.streams) {
        const auto failure = failure_of([&] { step(*stream); });
        first = first ? first : failure;
    }
    if (first) {
        raise(*first);
    }
}

/// In a forked child, destroying the parent's log would close its MPI handles and wait for its
/// timer. So the copy is kept, where a leak checker can see it.
void keep_for_ever(std::unique_ptr<detail::OpenLog> log) noexcept {
    static std::atomic<detail::OpenLog*> newest;
    detail::OpenLog* const kept = log.release();
    kept->kept_before = newest.exchange(kept);
}

/// Destroys a log. If it was not closed, flushes what it can first.
void abandon(std::unique_ptr<detail::OpenLog> log) noexcept {
    if (log && log->owner.is_parent()) {
        keep_for_ever(std::move(log));
    } else if (log && !log->closed) {
        static_cast<void>(
            failure_of([&log] { on_all_streams(*log, [](Stream& s) { s.flush(); }); }));
        for (const auto& stream : log->streams) {
            stream->finish_blocks();
        }
    }
}

}  // namespace

void RawAppender::append(const void* record) {
    Stream::of(*this).append(record);
}

void RawAppender::append(std::uint64_t id, const void* records, std::size_t count) {
    Stream::of(*this).append(id, records, count);
}

void RawAppender::append(std::uint64_t id, std::span<const TableRows> tables) {
    Stream::of(*this).append(id, tables);
}

RawOpenHistory RawAppender::begin_history(std::uint64_t id) {
    return Stream::of(*this).begin_history(id);
}

void RawAppender::make_room(std::uint64_t id, std::span<const TableRows> tables,
                            std::byte** places) {
    Stream::of(*this).make_room(id, tables, places);
}

void RawAppender::accept_packed(std::uint64_t id, std::span<const TableRows> tables) {
    Stream::of(*this).accept_packed(id, tables);
}

void RawAppender::append_each(const void* records, std::size_t count) {
    Stream::of(*this).append_each(records, count);
}

void RawAppender::append_unnamed(std::uint64_t histories) {
    Stream::of(*this).append_unnamed(histories);
}

void RawAppender::passed_limit() {
    Stream::of(*this).after_append();
}

bool RawAppender::accept_packed(std::size_t count) {
    return Stream::of(*this).accept_packed(count);
}

void RawAppender::flush() {
    Stream::of(*this).flush();
}

void RawAppender::sync() {
    Stream::of(*this).sync();
}

void RawAppender::set_batch(std::uint64_t batch) {
    Stream::of(*this).set_batch(batch);
}

std::uint64_t RawAppender::batch() const {
    return Stream::of(*this).batch();
}

bool RawAppender::done(std::uint64_t id) const {
    return Stream::of(*this).done(id);
}

RawWriter::RawWriter(const std::filesystem::path& path, const Schema& schema,
                     const Options& options)
    : RawWriter(write::open(std::make_unique<write::Backend>(), path, schema, options)) {}

RawWriter::RawWriter(const std::filesystem::path& path, const TableSchemas& tables,
                     const Options& options)
    : RawWriter(write::open(std::make_unique<write::Backend>(), path, tables, options)) {}

RawWriter::RawWriter(std::unique_ptr<detail::OpenLog> log)
    : RawAppender(log->streams.front()->cursor()), log_(std::move(log)) {}

RawWriter::RawWriter(RawWriter&& other) noexcept = default;

RawWriter& RawWriter::operator=(RawWriter&& other) noexcept {
    if (this != &other) {
        abandon(std::move(log_));
        cursor_ = other.cursor_;
        log_ = std::move(other.log_);
    }
    return *this;
}

RawWriter::~RawWriter() {
    abandon(std::move(log_));
}

RawAppender RawWriter::appender(std::size_t thread) {
    if (thread >= log_->streams.size()) {
        raise(ErrorCode::invalid_argument, log_->subject, ": there is no appender ", thread,
              ", as the log was opened with threads = ", log_->streams.size());
    }
    return RawAppender(log_->streams[thread]->cursor());
}

void RawWriter::flush() {
    on_all_streams(*log_, [](Stream& stream) { stream.flush(); });
}

void RawWriter::sync() {
    // With all blocks written first, only the first sync has to wait.
    static_cast<void>(failure_of([this] { flush(); }));
    on_all_streams(*log_, [](Stream& stream) { stream.sync(); });
}

void RawWriter::set_batch(std::uint64_t batch) {
    for (const auto& stream : log_->streams) {
        stream->check_batch(batch);  // Before any stream has changed.
    }
    on_all_streams(*log_, [batch](Stream& stream) { stream.set_batch(batch); });
}

std::uint64_t RawWriter::resumed_histories() const {
    return log_->plan.resumed_histories;
}

void RawWriter::fail(const std::string& reason) noexcept {
    static_cast<void>(failure_of([this] { flush(); }));
    // After a failed write, `reason` is only its consequence.
    const auto& streams = log_->streams;
    const auto failed = std::find_if(streams.begin(), streams.end(),
                                     [](const auto& stream) { return stream->failure(); });
    const Error cause =
        failed != streams.end() ? *(*failed)->failure() : Error(ErrorCode::aborted, reason);
    for (const auto& stream : streams) {
        stream->stop(cause);
    }
}

void RawWriter::close(const Attributes& attributes) {
    if (!log_->closed) {
        write::close(*log_, attributes);
    }
}

Recovery recover(const std::filesystem::path& path) {
    write::Backend backend;
    return write::recover(backend, path);
}

}  // namespace hlog
