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

/// A new log that takes chunks, whose batches never decrease.
class Sink {
public:
    /// `schema` is packed. The log is not synced: `OutputFile` does that.
    Sink(const std::filesystem::path& path, const Schema& schema, Options options);

    /// `grouped` is `Reader::grouping_known()` of the chunk's log.
    void append(const Chunk& chunk, bool grouped);

    /// Ends the block, so that what follows does not widen its range of keys.
    void flush() { writer_.flush(); }

    /// From now on, sends the log to the disk as it grows and keeps it out of the page cache.
    void bypass_cache() { uncached_.emplace(path_, io::PosixFile::Access::read); }

    /// Makes a resume of this log start early enough for what `input` lacks, and for what `query`
    /// left out of it. Call it after reading, so that it covers the blocks that were dropped.
    void inherit_resume_point(const Reader& input, const Query& query = {});

    void close(const Attributes& attributes = {}) { writer_.close(attributes); }

private:
    std::filesystem::path path_;
    Schema schema_;
    bool grouped_;
    RawWriter writer_;
    std::optional<io::PosixFile> uncached_;
    std::uint64_t cached_bytes_ = 0;
};

/// Appends what `query` selects, and the empty histories among it unless it skips or limits.
/// `query.order` must keep batches from decreasing. Advances `meter` by the records copied.
void copy(const Reader& reader, Query query, const Projection& projection, Sink& sink,
          Meter& meter);

/// What is left of a memory budget for sorting, beside the buffers of scans and writers.
std::size_t sorting_share(std::size_t memory_bytes);

}  // namespace hlog::analysis
