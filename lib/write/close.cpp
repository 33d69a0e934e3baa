// The collective close: the last blocks, then the index from its leaves up, then the commit.

#include <algorithm>

#include "format/description.hpp"
#include "model/message.hpp"
#include "read/open/frames.hpp"
#include "write/io_mode.hpp"
#include "write/open_log.hpp"
#include "write/shared_tail.hpp"

namespace hlog::write {
namespace {

using Root = SharedTail::Root;

class Closer {
public:
    explicit Closer(detail::OpenLog& log)
        : log_(log), group_(log.backend->group()), threads_(log.streams.size()) {}

    void run(const Attributes& attributes) {
        for (const auto& stream : log_.streams) {
            stream->finish_blocks();
        }
        const bool offsets_known = log_.streams.front()->written().end().has_value();
        write_last_blocks(offsets_known);
        if (!offsets_known) {
            locate_blocks();
        }
        SharedTail tail = tail_from(end_);
        const Root root = tail.write_index([this](FrameWriter& out) { return index_streams(out); });
        const ResumePoint point = resume_point();
        format::Footer& footer = log_.ledger.footer;
        footer.resume_batch = point.batch;
        footer.ended_batches = point.ended;
        if (log_.options.io == Io::direct) {
            footer.start.direct_refused = group_.max(io_in_use(log_) == Io::direct ? 0 : 1) != 0;
        }
        on_all_ranks(group_, [this] {
            sync();
            log_.backend->check_not_deleted(*log_.file);
        });
        on_all_ranks(group_, [&] {
            if (group_.rank() == 0) {
                footer.root = root;
                footer.time = log_.backend->now();
                footer.start.attributes = format::joined(footer.start.attributes, attributes);
                format::check_size(footer.start.attributes);
                commit_end(log_.target, log_.ledger, tail.end(), log_.options.sync_on_close);
            }
        });
    }

private:
    void sync() const {
        if (log_.options.sync_on_close) {
            log_.file->sync();
        }
    }

    /// Collective. The lowest batch of the streams that `counts`, and at most `lowest`.
    template <class Counts>
    std::uint64_t lowest_batch(std::uint64_t lowest, Counts counts) {
        for (const auto& stream : log_.streams) {
            lowest = counts(*stream) ? std::min(lowest, stream->batch()) : lowest;
        }
        return ~group_.max(~lowest);
    }

    /// Collective. A stream that did nothing may be idle by design, and must then not hold the
    /// others back; or it may have been stopped before its first history. Where the program asks
    /// `done`, an early start costs nothing, so the second is assumed.
    ResumePoint resume_point() {
        bool asked = false;
        std::uint64_t highest = 0;
        for (const auto& stream : log_.streams) {
            asked = asked || stream->was_asked_done();
            highest = std::max(highest, stream->batch());
        }
        asked = group_.max(asked ? 1 : 0) != 0;
        highest = group_.max(highest);
        const std::uint64_t batch = lowest_batch(highest, [asked](const Stream& stream) {
            return asked || stream.sets_batches() || stream.has_blocks();
        });
        // Closing ends the batch that a stream is in.
        const std::uint64_t last =
            lowest_batch(highest, [](const Stream& stream) { return stream.sets_batches(); });
        return log_.streams.front()->inherited.value_or(
            ResumePoint{batch, std::max(last, last + 1)});
    }

    [[nodiscard]] SharedTail tail_from(std::uint64_t offset) const {
        return {group_, log_.target, offset, log_.backend->sharing().page_bytes};
    }

    /// Healthy ranks get their blocks out even if another has failed.
    void write_last_blocks(bool offsets_known) {
        std::uint64_t end = log_.plan.start;
        std::uint64_t deferred = 0;
        for (const auto& stream : log_.streams) {
            end = std::max(end, stream->written().end().value_or(0));
            deferred += stream->written().deferred_bytes();
        }
        SharedTail tail = tail_from(group_.max(end));
        std::uint64_t offset = tail.place(deferred);
        end_ = tail.end();
        std::optional<Error> failure;
        for (const auto& stream : log_.streams) {
            stream->write_deferred(
                std::exchange(offset, offset + stream->written().deferred_bytes()));
            failure = failure ? failure : stream->failure();
        }
        // If the log is to stay unclosed, what is in it should last. And on a network file
        // system, other ranks can scan only what has been synced.
        const bool failed = group_.max(failure ? 1 : 0) != 0;
        if (failed || !offsets_known) {
            const auto unsynced = failure_of([this] { sync(); });
            on_all_ranks(group_, [&] {
                if (failure || (unsynced && !failed)) {
                    raise(failure ? *failure : *unsynced);
                }
            });
        }
    }

    /// Each rank scans a stretch of the file, and tells the blocks' owners where they landed.
    void locate_blocks() {
        std::uint64_t size = 0;
        on_all_ranks(group_, [&] { size = log_.file->size(); });
        end_ = std::max(end_, format::pad(group_.max(size)));
        const std::uint64_t stretch = format::pad((end_ - log_.plan.start) / group_.size() + 1);
        const std::uint64_t from = log_.plan.start + group_.rank() * stretch;
        std::map<std::uint64_t, Bytes> messages;
        on_all_ranks(group_, [&] {
            const auto note = [&](std::uint64_t offset, const format::FrameHeader& header) {
                const std::uint64_t owner = header.progress.writer / threads_;
                if (header.kind == format::Kind::block && header.run == log_.plan.run &&
                    owner < group_.size()) {
                    format::Encoder out{std::move(messages[owner])};
                    out.u64(header.progress.writer).u64(header.progress.sequence).u64(offset);
                    messages[owner] = std::move(out.bytes);
                }
            };
            read::Frames(*log_.file, log_.plan.id).scan(from, from + stretch, note);
        });
        const Bytes found = group_.exchange(messages);
        on_all_ranks(group_, [&] { take_offsets(format::Decoder(found)); });
    }

    void take_offsets(format::Decoder in) {
        while (!in.rest().empty()) {
            Stream& stream = *log_.streams[in.u64() % threads_];
            format::Entry& entry = stream.written().unindexed.at(in.u64() - 1);
            entry.offset = in.u64();
        }
        for (const auto& stream : log_.streams) {
            for (const format::Entry& entry : stream->written().unindexed) {
                if (entry.offset == 0) {
                    raise(ErrorCode::io, "block ", entry.summary.first.sequence,
                          " was written through the shared file pointer but is not in the file; "
                          "use the fetch-add allocator");
                }
            }
        }
    }

    Root index_streams(FrameWriter& out) const {
        IndexBuilder all;
        for (const auto& stream : log_.streams) {
            IndexBuilder index = stream->written().index;
            for (const format::Entry& entry : stream->written().unindexed) {
                index.add(entry, out);
            }
            if (Root root = index.finish(out)) {
                all.add(std::move(*root), out);
            }
        }
        return all.finish(out);
    }

    detail::OpenLog& log_;
    Group& group_;
    std::uint64_t threads_;
    std::uint64_t end_ = 0;  ///< Of all ranks' frames.
};

}  // namespace

void close(detail::OpenLog& log, const Attributes& attributes) {
    if (log.owner.is_parent()) {
        raise(ErrorCode::invalid_argument, log.subject, ": ", forked_message);
    }
    log.closed = true;
    log.flush_timer.reset();
    std::uint64_t unfinished = 0;
    for (const auto& stream : log.streams) {
        unfinished += stream->unfinished();
    }
    const auto failure = failure_of([&] {
        Closer(log).run(attributes);
        unfinished = log.backend->group().sum(unfinished).total;
    });
    const auto late_failure = release_handles(log);
    for (const auto& stream : log.streams) {
        stream->stop(Error(ErrorCode::invalid_argument, "the log is closed"));
    }
    if (failure) {
        raise(failure->code(), log.path, ": ", failure->what(),
              failure->code() == ErrorCode::not_found
                  ? ""
                  : ". The log stays unclosed; what was flushed can be read, and the run resumed");
    }
    if (late_failure) {
        raise(late_failure->code(), log.path, ": ", late_failure->what());
    }
    if (unfinished != 0) {
        raise(ErrorCode::invalid_argument, log.path, ": ", unfinished,
              unfinished == 1 ? " history was" : " histories were",
              " begun and never finished. The log is closed, and holds all the others; finish or "
              "discard each history before closing");
    }
}

std::optional<Error> release_handles(detail::OpenLog& log) {
    Group& group = log.backend->group();
    const auto close_failure = failure_of([&] {
        if (log.allocator) {
            log.allocator->close();
        }
    });
    // This is also a barrier: once any rank returns, no rank holds the lock.
    auto failure = failure_of([&] {
        on_all_ranks(group, [&] {
            if (log.thread_file) {
                log.thread_file->close();
            }
            if (log.file) {
                log.file->close();
            }
            if (close_failure) {
                raise(*close_failure);
            }
        });
    });
    group.close();
    log.allocator.reset();
    log.thread_file.reset();
    log.file.reset();
    return failure;
}

}  // namespace hlog::write
