#pragma once

/// Moves histories from scans into a new log.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <utility>

#include <hlog/output_file.hpp>
#include <hlog/reader.hpp>
#include <hlog/writer.hpp>

#include "analysis/projection.hpp"
#include "io/posix_file.hpp"

namespace hlog::analysis {

/// Calls `visit` with each ID of `runs`.
template <class Visit>
void for_each_id(std::span<const IdRun> runs, Visit&& visit) {
    for (const IdRun& run : runs) {
        for (std::uint64_t i = 0; i < run.count; ++i) {
            visit(run.first + i * run.stride);
        }
    }
}

/// Reports the share of the work that is done, over several passes.
class Meter {
public:
    Meter(Progress progress, std::uint64_t total) : progress_(std::move(progress)), total_(total) {}

    void advance(std::uint64_t units);

private:
    Progress progress_;
    std::uint64_t total_;
    std::uint64_t done_ = 0;
};

/// A new log that takes chunks or whole histories, whose batches never decrease.
class Sink {
public:
    /// `tables` are packed. The log is not synced: `OutputFile` does that.
    Sink(const std::filesystem::path& path, const TableSchemas& tables, Options options);

    /// For one table. `grouped` is `Reader::grouping_known()` of the chunk's log.
    void append(const Chunk& chunk, bool grouped);

    /// Appends a history with its rows in each table, and makes `id` their key.
    void append(std::uint64_t batch, std::optional<std::uint64_t> id,
                std::span<const std::span<const std::byte>> rows);

    void append_unnamed(std::uint64_t batch, std::uint64_t histories);

    /// Ends the block, so that what follows does not widen its range of keys.
    void flush() { writer_.flush(); }

    /// From now on, sends the log to the disk as it grows and keeps it out of the page cache.
    void bypass_cache() { uncached_.emplace(path_, io::PosixFile::Access::read); }

    /// Makes a resume of this log start early enough for what `input` lacks, and for what `query`
    /// left out of it. Call it after reading, so that it covers the blocks that were dropped.
    void inherit_resume_point(const Reader& input, const Query& query = {});

    void close(const Attributes& attributes = {}) { writer_.close(attributes); }

private:
    void enter(std::uint64_t batch);
    void count_cached(std::size_t bytes);

    std::filesystem::path path_;
    TableSchemas tables_;
    std::vector<TableRows> rows_;
    std::vector<Bytes> rekeyed_;
    bool grouped_;
    RawWriter writer_;
    std::optional<io::PosixFile> uncached_;
    std::uint64_t cached_bytes_ = 0;
};

/// Appends what `query` selects, and the empty histories among it unless it skips or limits.
/// `query.order` must keep batches from decreasing. Advances `meter` by the records copied.
void copy(const Reader& reader, Query query, const Projection& projection, Sink& sink,
          Meter& meter);

/// `copy` for a log of several tables. `where` and `projection` are for the table at `place`.
/// Advances `meter` by the records copied of the first table.
void copy_tables(const Reader& reader, Query query, std::size_t place, const Projection& projection,
                 Sink& sink, Meter& meter);

/// The records in all tables.
Counts count_all_tables(const Reader& reader);

/// That of each table, under names that start with the table's if there are several.
Precision precision_of_all_tables(const Reader& reader);

/// What is left of a memory budget for sorting, beside the buffers of scans and writers.
std::size_t sorting_share(std::size_t memory_bytes);

}  // namespace hlog::analysis
