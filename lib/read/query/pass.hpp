#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "read/query/planner.hpp"

namespace hlog::read {

/// One thread's part of a pass over a selection, for sums that take it in any order. It gives the
/// selected records or histories, its *items*, a block at a time, and moves no record.
class Pass {
public:
    /// `thread` says which of the blocks are this pass's: the same ones every time. With `skip` or
    /// `limit` there can be only one thread, and no expression may read histories or the rank.
    Pass(const TableSource& source, const Query& query, filter::Each each, Share thread,
         std::atomic<std::uint64_t>& records_loaded);

    /// Says what will be looked at. Comes once, before `next`.
    void want(std::span<const Expression> expressions, std::span<const Column> columns = {});

    /// Moves to the next items, of which there is at least one; false at the end.
    bool next();

    [[nodiscard]] std::size_t size() const { return all_ ? count_ : picked_.size(); }
    [[nodiscard]] std::uint64_t batch() const { return rows_->batch; }

    /// How many histories each item stands for. Those with no record in any table come as one.
    [[nodiscard]] std::uint64_t copies() const { return copies_; }

    /// For each item, a number for its history. They count from 0 and leave none out. Valid until
    /// the next call of `next` or `evaluate`.
    std::span<const std::uint32_t> owners();

    /// Sets `values` to one for each item.
    void evaluate(Expression& expression, std::vector<double>& values);

    /// The items are those of `records()` that `picked()` lists, or all of them if it is empty.
    [[nodiscard]] std::span<const std::byte> records() const { return rows_->records(table_); }
    [[nodiscard]] std::span<const std::uint32_t> picked() const { return picked_; }

    /// As `BlockLoader::batch_with_repeats`.
    [[nodiscard]] std::optional<std::uint64_t> batch_with_repeats() const;

private:
    bool next_chunk();
    void pick_records();
    void pick_histories();
    void pick_kept(std::size_t first, std::size_t end);

    std::size_t table_;
    std::size_t record_bytes_;
    filter::Each each_;
    Share thread_;
    Planner planner_;
    LoadedChunk loaded_;
    std::atomic<std::uint64_t>& records_loaded_;

    // Only for `skip` and `limit`.
    std::unique_ptr<detail::ChunkSource> scan_;
    Rows scanned_;

    Rows* rows_ = &scanned_;
    bool all_ = true;  ///< The items are the first `count_`, and `picked_` is empty.
    std::size_t count_ = 0;
    std::vector<std::uint32_t> picked_;
    std::uint64_t copies_ = 1;
    std::uint64_t blanks_ = 0;  ///< The block's histories with no record that are still to come.
    std::vector<std::uint8_t> keep_;
    std::vector<std::uint32_t> owners_;
};

/// How many threads a pass over `query` gets, if its caller asks for `wanted`; 0 leaves it open.
std::size_t threads_for_pass(const TableSource& source, const Query& query, std::size_t wanted);

/// Runs `work` on each of `threads` threads with its pass, and reports the records loaded to this
/// thread's `Task`. Returns a batch with a repeated ID, as `Scan::batch_with_repeats` does.
std::optional<std::uint64_t> run_passes(
    const TableSource& source, const Query& query, filter::Each each, std::size_t threads,
    const std::function<void(std::size_t thread, Pass& pass)>& work);

}  // namespace hlog::read
