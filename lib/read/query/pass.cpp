#include "read/query/pass.hpp"

#include <algorithm>
#include <utility>

#include <hlog/limits.hpp>

#include "model/message.hpp"
#include "model/threads.hpp"
#include "read/query/counts.hpp"
#include "read/query/repeats.hpp"
#include "read/query/scans.hpp"

namespace hlog::read {
namespace {

bool cuts_rows(const Query& query) {
    return query.skip != 0 || query.limit;
}

Query for_pass(Query query, filter::Each each) {
    query.order = cuts_rows(query) ? query.order : Order::stored;
    query.empty_histories = each == filter::Each::history;
    return query;
}

}  // namespace

Pass::Pass(const TableSource& source, const Query& query, filter::Each each, Share thread,
           std::atomic<std::uint64_t>& records_loaded)
    : table_(source.table),
      record_bytes_(source.layout().record_bytes),
      each_(each),
      thread_(thread),
      planner_(source, for_pass(query, each)),
      records_loaded_(records_loaded),
      scan_(cuts_rows(query) ? scan(source, for_pass(query, each)) : nullptr) {}

void Pass::want(std::span<const Expression> expressions, std::span<const Column> columns) {
    for (const Expression& expression : expressions) {
        planner_.loader.want(expression);
    }
    planner_.loader.want_only(columns);
}

bool Pass::next() {
    if (scan_) {
        return next_chunk();
    }
    picked_.clear();
    all_ = false;
    copies_ = 1;
    while (size() == 0) {
        if (blanks_ != 0) {
            picked_.push_back(static_cast<std::uint32_t>(rows_->histories));
            copies_ = std::exchange(blanks_, 0);
            break;
        }
        const std::optional<PlannedBlock> planned = planner_.next();
        if (!planned) {
            return false;
        }
        const format::Summary& summary = planned->entry.summary;
        if ((summary.first.writer + summary.first.sequence) % thread_.count != thread_.index) {
            continue;
        }
        records_loaded_ += summary.records;
        const Chunk& chunk = loaded_.chunk;
        if (planner_.loader.load_ranges(*planned, loaded_) &&
            (chunk.records != 0 || !chunk.empty.empty() || chunk.unnamed != 0)) {
            rows_ = &planner_.loader.rows_of(*planned, loaded_);
            each_ == filter::Each::record ? pick_records() : pick_histories();
        }
    }
    return true;
}

bool Pass::next_chunk() {
    const Chunk* const chunk = scan_->next({});
    if (chunk != nullptr) {
        scanned_.set(table_, *chunk);
        count_ = chunk->records;
    }
    return chunk != nullptr;
}

void Pass::pick_records() {
    const Chunk& chunk = loaded_.chunk;
    const std::size_t rows = records().size() / record_bytes_;
    std::size_t kept = rows;
    if (Expression* const where = planner_.loader.where()) {
        kept = where->evaluate(*rows_, keep_);
    } else if (chunk.records != rows) {
        keep_.assign(rows, 1);
    }
    count_ = rows;
    all_ = kept == rows && chunk.records == rows;
    if (!all_) {
        const std::size_t first = (chunk.data.data() - records().data()) / record_bytes_;
        pick_kept(first, first + chunk.records);
    }
}

void Pass::pick_histories() {
    const Chunk& chunk = loaded_.chunk;
    if (Expression* const where = planner_.loader.where()) {
        where->evaluate(*rows_, keep_, each_);
    } else {
        keep_.assign(rows_->histories + 1, 1);
    }
    std::uint64_t empties = chunk.unnamed;
    for (const IdRun& run : chunk.empty) {
        empties += run.count;
    }
    if (planner_.loader.reads_other_tables()) {
        // The chunk has one stretch of the histories with records here, and one of the others.
        const std::size_t first_row = (chunk.data.data() - records().data()) / record_bytes_;
        std::size_t row = 0;
        std::uint64_t empty = 0;
        auto keep = keep_.begin();
        const std::uint64_t end_empty = loaded_.first_empty + empties;
        for (const std::uint32_t length : loaded_.block.trailer.all_lengths) {
            const bool in_chunk = length != 0 ? first_row <= row && row < first_row + chunk.records
                                              : loaded_.first_empty <= empty && empty < end_empty;
            *keep++ &= in_chunk ? 1 : 0;
            row += length;
            empty += length == 0 ? 1 : 0;
            empties -= length == 0 && in_chunk ? 1 : 0;
        }
    }
    blanks_ = keep_.back() != 0 ? empties : 0;
    pick_kept(0, rows_->histories);
}

void Pass::pick_kept(std::size_t first, std::size_t end) {
    picked_.resize(end - first);
    std::size_t count = 0;
    for (std::size_t item = first; item < end; ++item) {
        picked_[count] = static_cast<std::uint32_t>(item);
        count += keep_[item];
    }
    picked_.resize(count);
}

std::span<const std::uint32_t> Pass::owners() {
    if (each_ == filter::Each::history) {
        return rows_->counting(size());
    }
    const std::span of_rows = rows_->owners(table_);
    if (all_ && !planner_.loader.reads_other_tables()) {
        return of_rows;
    }
    const std::span items = all_ ? std::span<const std::uint32_t>() : picked();
    owners_.resize(size());
    std::uint32_t previous = of_rows[all_ ? 0 : items[0]];
    std::uint32_t number = 0;
    for (std::size_t i = 0; i < owners_.size(); ++i) {
        const std::uint32_t owner = of_rows[all_ ? i : items[i]];
        owners_[i] = number += std::exchange(previous, owner) != owner ? 1 : 0;
    }
    return owners_;
}

void Pass::evaluate(Expression& expression, std::vector<double>& values) {
    expression.evaluate(*rows_, values, each_);
    for (std::size_t i = 0; i < picked_.size(); ++i) {
        values[i] = values[picked_[i]];
    }
    values.resize(size());
}

std::optional<std::uint64_t> Pass::batch_with_repeats() const {
    return scan_ ? scan_->batch_with_repeats() : planner_.loader.batch_with_repeats();
}

std::size_t threads_for_pass(const TableSource& source, const Query& query, std::size_t wanted) {
    if (wanted > limits::threads) {
        raise(ErrorCode::limit, wanted, " threads are over the limit of ", limits::threads);
    }
    if (cuts_rows(query)) {
        return 1;
    }
    if (wanted != 0) {
        return wanted;
    }
    const Counts counts =
        count_selected(source, {.batch = query.batch, .rank = query.rank, .share = query.share});
    return threads_for(counts.records * source.layout().record_bytes);
}

std::optional<std::uint64_t> run_passes(const TableSource& source, const Query& query,
                                        filter::Each each, std::size_t threads,
                                        const std::function<void(std::size_t, Pass&)>& work) {
    std::atomic<std::uint64_t> records_loaded = 0;
    std::vector<std::optional<std::uint64_t>> repeats(threads);
    const auto run = [&](std::size_t thread) {
        Pass pass(source, query, each, {thread, threads}, records_loaded);
        work(thread, pass);
        repeats[thread] = pass.batch_with_repeats();
    };
    run_threads(threads, run, [&] {
        Task::count_loaded(records_loaded.exchange(0));
        Task::poll();
    });
    for (const auto& batch : repeats) {
        if (batch) {
            return batch;
        }
    }
    const bool by_index = query.find_repeats && source.layout().keyed && !cuts_rows(query);
    return by_index ? batch_with_repeats(source.log, query) : std::nullopt;
}

}  // namespace hlog::read
