#include "analysis/copy.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>

#include "model/element.hpp"
#include "model/message.hpp"
#include "write/stream.hpp"

namespace hlog::analysis {
namespace {

constexpr std::uint64_t eviction_bytes = 16 << 20;

Options unsynced(Options options) {
    options.sync_on_close = false;
    return options;
}

/// The empty histories of a selection, batch by batch. A scan in key order cannot list them.
class EmptyHistories {
public:
    EmptyHistories(const Reader& reader, Query query) : grouped_(reader.grouping_known()) {
        if (query.skip == 0 && !query.limit) {
            query.order = Order::batch;
            query.empty_histories = true;
            scan_ = reader.scan(query, std::span<const Column>());
            chunk_ = scan_->next();
        }
    }

    void copy_through(std::uint64_t batch, Sink& sink, Meter& meter) {
        if (chunk_ == nullptr || chunk_->batch > batch) {
            return;
        }
        for (; chunk_ != nullptr && chunk_->batch <= batch; chunk_ = scan_->next()) {
            sink.append(
                {.batch = chunk_->batch, .empty = chunk_->empty, .unnamed = chunk_->unnamed},
                grouped_);
            meter.advance(0);
        }
        sink.flush();
    }

private:
    bool grouped_;
    std::optional<Scan> scan_;
    const Chunk* chunk_ = nullptr;
};

}  // namespace

void Meter::advance(std::uint64_t units) {
    done_ += units;
    if (progress_) {
        progress_(total_ == 0 ? done_ : std::min(done_, total_), total_);
    }
}

Sink::Sink(const std::filesystem::path& path, const TableSchemas& tables, Options options)
    : path_(path),
      tables_(tables),
      rows_(tables.size()),
      rekeyed_(tables.size()),
      grouped_(options.grouping_known),
      writer_(path, tables, unsynced(std::move(options))) {}

void Sink::enter(std::uint64_t batch) {
    if (batch != writer_.batch()) {
        writer_.set_batch(batch);
    }
}

void Sink::count_cached(std::size_t bytes) {
    if (uncached_ && (cached_bytes_ += bytes) >= eviction_bytes) {
        uncached_->evict();
        cached_bytes_ = 0;
    }
}

void Sink::append(std::uint64_t batch, std::optional<std::uint64_t> id,
                  std::span<const std::span<const std::byte>> rows) {
    enter(batch);
    for (std::size_t table = 0; table < rows.size(); ++table) {
        const Schema& schema = tables_[table].schema;
        const std::span<const std::byte> given = rows[table];
        rows_[table] = {given.data(), given.size() / schema.record_bytes()};
        if (id && !given.empty() && load<std::uint64_t>(&given[schema.key()->offset]) != *id) {
            Bytes& copy = rekeyed_[table];
            copy.assign(given.begin(), given.end());
            for (std::size_t at = schema.key()->offset; at < copy.size();
                 at += schema.record_bytes()) {
                std::memcpy(&copy[at], &*id, sizeof *id);
            }
            rows_[table].records = copy.data();
        }
        count_cached(given.size());
    }
    if (id || tables_[0].schema.key() == nullptr) {
        writer_.append(id.value_or(0), rows_);
    } else {
        writer_.append_unnamed(1);
    }
}

void Sink::append_unnamed(std::uint64_t batch, std::uint64_t histories) {
    if (histories != 0) {
        enter(batch);
        writer_.append_unnamed(histories);
    }
}

void Sink::append(const Chunk& chunk, bool grouped) {
    enter(chunk.batch);
    const Field* const key = tables_[0].schema.key();
    const std::size_t record_bytes = tables_[0].schema.record_bytes();
    if (chunk.lengths.empty() || !grouped_) {
        writer_.append_each(chunk.data.data(), chunk.records);
    } else {
        chunk.for_each_history([&](std::span<const std::byte> history) {
            writer_.append(key != nullptr ? load<std::uint64_t>(&history[key->offset]) : 0,
                           history.data(), history.size() / record_bytes);
        });
    }
    for_each_id(chunk.empty, [&](std::uint64_t id) { writer_.append(id, nullptr, 0); });
    // Without grouping, a log counts only the histories that it is told of.
    const std::uint64_t histories = chunk.lengths.empty() ? chunk.records : chunk.lengths.size();
    writer_.append_unnamed(chunk.unnamed + (grouped && !grouped_ ? histories : 0));
    count_cached(chunk.data.size());
}

void Sink::inherit_resume_point(const Reader& input, const Query& query) {
    ResumePoint point = input.resume_point();
    const Range batches = query.batch.value_or(Range{0, UINT64_MAX});
    if (query.history || query.rank || query.share.count != 1 || query.skip != 0 || query.limit ||
        batches.first != 0) {
        point.batch = 0;
    }
    point.batch = std::min(point.batch, batches.last);
    point.ended = std::min(point.ended, std::max(batches.last, batches.last + 1));
    std::optional<ResumePoint>& all = write::Stream::of(writer_.appender(0)).inherited;
    all = ResumePoint{std::min(point.batch, all.value_or(point).batch),
                      std::min(point.ended, all.value_or(point).ended)};
}

void copy(const Reader& reader, Query query, const Projection& projection, Sink& sink,
          Meter& meter) {
    std::unique_ptr<EmptyHistories> empty;
    if (query.order == Order::key) {
        empty = std::make_unique<EmptyHistories>(reader, query);
        query.memory_bytes = sorting_share(query.memory_bytes);
        // The sort comes back to all parts of its input, which the output must not displace.
        sink.bypass_cache();
    }
    query.empty_histories = !empty && query.skip == 0 && !query.limit;
    Scan scan = projection.scan(reader, query);
    Bytes scratch;
    while (const Chunk* found = scan.next()) {
        if (empty) {
            empty->copy_through(found->batch, sink, meter);
        }
        Chunk chunk = *found;
        chunk.data = projection(chunk.data, scratch);
        sink.append(chunk, reader.grouping_known());
        meter.advance(chunk.records);
    }
    if (empty) {
        empty->copy_through(std::numeric_limits<std::uint64_t>::max(), sink, meter);
    }
}

std::size_t sorting_share(std::size_t memory_bytes) {
    constexpr std::size_t least = std::size_t{1} << 20;
    constexpr std::size_t buffers = std::size_t{24} << 20;
    return memory_bytes < 2 * least ? memory_bytes
                                    : memory_bytes - std::min(buffers, memory_bytes / 2);
}

}  // namespace hlog::analysis
