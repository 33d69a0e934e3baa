#include "read/query/block_loader.hpp"

#include <algorithm>

#include "model/id_set.hpp"
#include "model/message.hpp"
#include "model/task.hpp"
#include "read/query/repeats.hpp"

namespace hlog::read {
namespace {

/// The first row from `row` on at which a history starts, or the end.
std::size_t history_start(const Chunk& chunk, std::uint64_t row) {
    if (row >= chunk.records || chunk.lengths.empty()) {
        return std::min<std::uint64_t>(row, chunk.records);
    }
    std::size_t start = 0;
    for (auto length = chunk.lengths.begin(); start < row; ++length) {
        start += *length;
    }
    return start;
}

/// Cuts the empty histories of `loaded` down to `portion`.
void keep_empties(LoadedChunk& loaded, const Fraction& portion) {
    Chunk& chunk = loaded.chunk;
    std::vector<IdRun>& runs = loaded.block.trailer.empty;
    std::uint64_t named = 0;
    for (const IdRun& run : runs) {
        named += run.count;
    }
    auto [begin, end] = portion.of(named + chunk.unnamed);
    loaded.first_empty += begin;
    for (IdRun& run : runs) {
        const std::uint64_t skipped = std::min(begin, run.count);
        const std::uint64_t reached = std::min(end, run.count);
        run = {run.first + skipped * run.stride, run.stride, reached - skipped};
        begin -= skipped;
        end -= reached;
    }
    std::erase_if(runs, [](const IdRun& run) { return run.count == 0; });
    chunk.empty = runs;
    chunk.unnamed = end - begin;
}

}  // namespace

std::size_t first_row_from(std::span<const std::byte> records, const Layout& layout,
                           std::uint64_t id) {
    std::size_t low = 0;
    for (std::size_t high = records.size() / layout.record_bytes; low < high;) {
        const std::size_t middle = low + (high - low) / 2;
        if (layout.id(&records[middle * layout.record_bytes]) < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

filter::Names names_of(const TableSource& source) {
    const format::Header& header = source->log.header;
    return {&header.tables, source.table, header.grouping_known};
}

Chunk split_off(Chunk& rest, std::size_t record_bytes, std::uint64_t most_bytes) {
    std::size_t records = 0;
    std::size_t histories = 0;
    if (rest.lengths.empty()) {
        records = std::clamp<std::uint64_t>(most_bytes / record_bytes, 1, rest.records);
    }
    for (const std::uint32_t length : rest.lengths) {
        if (histories != 0 &&
            (records + length) * record_bytes + (histories + 1) * sizeof length > most_bytes) {
            break;
        }
        records += length;
        ++histories;
    }
    const Chunk slice{rest.batch, records, rest.data.first(records * record_bytes),
                      rest.lengths.first(histories)};
    rest = {rest.batch, rest.records - records, rest.data.subspan(slice.data.size()),
            rest.lengths.subspan(histories)};
    return slice;
}

void keep_rows(LoadedChunk& loaded, std::size_t first, std::size_t end) {
    Chunk& chunk = loaded.chunk;
    end = std::max(first, end);
    if (end - first == chunk.records) {
        return;
    }
    std::vector<std::uint32_t>& lengths = loaded.block.trailer.lengths;
    std::size_t kept = 0;
    std::size_t row = 0;
    for (const std::uint32_t length : chunk.lengths) {
        const std::size_t from = std::max(row, first);
        const std::size_t to = std::min(row += length, end);
        if (from < to) {
            lengths[kept++] = static_cast<std::uint32_t>(to - from);
        }
    }
    const std::size_t record_bytes = chunk.data.size() / chunk.records;
    chunk.lengths = std::span(lengths).first(kept);
    chunk.data = chunk.data.subspan(first * record_bytes, (end - first) * record_bytes);
    chunk.records = end - first;
}

BlockLoader::BlockLoader(TableSource source, const Query& query)
    : source_(std::move(source)),
      history_(query.history),
      empty_histories_(query.empty_histories),
      find_repeats_(query.find_repeats && source_.layout().keyed),
      needs_key_(history_ || query.order == Order::key ||
                 (empty_histories_ && !query.where.empty())),
      read_(source_->log.layout.log_tables) {
    if (!query.where.empty()) {
        want(where_.emplace(query.where, names_of(source_)));
    }
}

void BlockLoader::want(const Expression& expression) {
    expression.for_each_column([this](std::size_t table, std::size_t offset, std::size_t bytes) {
        read_[table].resize(source_->log.layout.table(table).record_bytes);
        std::fill_n(&read_[table][offset], bytes, 1);
        also_[table] = table != source_.table;
    });
}

void BlockLoader::want_only(WantedColumns columns) {
    if (!columns) {
        return;
    }
    const Layout& layout = source_.layout();
    wanted_ = read_[source_.table];
    wanted_.resize(layout.record_bytes);
    for (const Column& column : *columns) {
        if (column.field == nullptr || column.offset + column.field->size > layout.record_bytes) {
            raise(ErrorCode::invalid_argument, "column '", column.name,
                  "' is not of this log; take it from the reader's schema");
        }
        std::fill_n(&wanted_[column.offset], column.field->size, 1);
    }
    wanted_with_key_ = wanted_;
    std::fill_n(&wanted_with_key_[layout.key_offset], layout.keyed ? sizeof(std::uint64_t) : 0, 1);
}

bool BlockLoader::may_match(const Run& run, const format::Summary& summary) const {
    return !where_ || empty_histories_ ||
           (summary.records != 0 &&
            where_->may_match(
                {to_bounds(source_.layout(), summary.extremes),
                 {summary.batch_min, summary.batch_max},
                 {run.rank_of(summary.first.writer), run.rank_of(summary.last.writer)}}));
}

bool BlockLoader::load_ranges(const PlannedBlock& planned, LoadedChunk& out) {
    const format::Summary& summary = planned.entry.summary;
    const Layout& layout = source_.layout();
    Task::count_loaded(summary.records);
    if (history_ && !source_->lookups.may_hold(planned.entry, *history_)) {
        out.chunk = {summary.batch_min};
        out.block.trailer.empty.clear();
        return true;
    }
    const bool looks_for_repeats = find_repeats_ && !repeats_ && !summary.regular;
    out.block.wanted = needs_key_ || looks_for_repeats ? wanted_with_key_ : wanted_;
    out.block.also = also_;
    out.block.others.resize(also_.any() ? read_.size() : 0);
    for (std::size_t table = 0; table < out.block.others.size(); ++table) {
        out.block.others[table].wanted = read_[table];
    }
    out.first_empty = 0;
    if (!source_->load(*planned.run, planned.entry, out.block)) {
        return false;
    }
    Chunk& chunk = out.chunk;
    chunk = {summary.batch_min, summary.records, out.block.records, out.block.trailer.lengths};
    std::vector<IdRun>& empty = out.block.trailer.empty;
    if (history_) {
        const std::size_t end = history_->last == UINT64_MAX
                                    ? chunk.records
                                    : first_row_from(chunk.data, layout, history_->last + 1);
        const std::size_t first = first_row_from(chunk.data, layout, history_->first);
        if (first >= end) {
            source_->lookups.keep_ids(planned.entry, out.block, layout);
        }
        keep_rows(out, first, end);
        for (IdRun& run : empty) {
            out.first_empty += history_->first == 0 ? 0 : clip(run, {0, history_->first - 1}).count;
            run = clip(run, *history_);
        }
        std::erase_if(empty, [](const IdRun& run) { return run.count == 0; });
    } else {
        chunk.unnamed = summary.unnamed;
    }
    chunk.empty = empty;
    if (looks_for_repeats && has_repeats(chunk, layout)) {
        repeats_ = chunk.batch;
    }
    const auto [first, end] = planned.rows.of(chunk.records);
    keep_rows(out, history_start(chunk, first), history_start(chunk, end));
    if (!empty_histories_) {
        empty.clear();
        chunk.unnamed = 0;
    }
    keep_empties(out, planned.empties);
    return true;
}

Rows& BlockLoader::rows_of(const PlannedBlock& planned, const LoadedChunk& loaded) {
    rows_.rank = planned.run->rank_of(planned.entry.summary.first.writer);
    if (!reads_other_tables()) {
        rows_.set(source_.table, loaded.chunk);
        return rows_;
    }
    for (std::size_t table = 0; table < read_.size(); ++table) {
        const Block& block = table == source_.table ? loaded.block : loaded.block.others[table];
        rows_.set(table, block.records, block.trailer.all_lengths);
    }
    rows_.batch = loaded.chunk.batch;
    rows_.histories = loaded.block.sections.listed;
    return rows_;
}

std::size_t BlockLoader::test(const PlannedBlock& planned, const LoadedChunk& loaded) {
    const Chunk& chunk = loaded.chunk;
    if (!where_ || chunk.records == 0) {
        return chunk.records;
    }
    const std::size_t kept = where_->evaluate(rows_of(planned, loaded), keep_);
    if (keep_.size() == chunk.records) {
        return kept;
    }
    const std::size_t before = chunk.data.data() - loaded.block.records.data();
    keep_.erase(keep_.begin(), keep_.begin() + static_cast<std::ptrdiff_t>(
                                                   before / source_.layout().record_bytes));
    keep_.resize(chunk.records);
    return std::ranges::count(keep_, 1);
}

bool BlockLoader::load(const PlannedBlock& planned, LoadedChunk& out) {
    if (!load_ranges(planned, out)) {
        return false;
    }
    if (test(planned, out) != out.chunk.records) {
        keep_matching(out);
    }
    return true;
}

std::uint64_t BlockLoader::count(const PlannedBlock& planned, LoadedChunk& out) {
    if (wanted_.empty()) {
        want_only(std::span<const Column>());
    }
    return load_ranges(planned, out) ? test(planned, out) : 0;
}

void BlockLoader::keep_matching(LoadedChunk& loaded) {
    const Layout& layout = source_.layout();
    Chunk& chunk = loaded.chunk;
    format::Trailer& trailer = loaded.block.trailer;
    std::byte* const begin = loaded.block.records.data();
    std::byte* out = begin;
    loaded.block.offset = 0;
    const std::uint8_t* keep = keep_.data();
    std::size_t histories = 0;
    chunk.for_each_history([&](std::span<const std::byte> history) {
        std::uint32_t kept = 0;
        for (std::size_t at = 0; at < history.size(); at += layout.record_bytes) {
            if (*keep++ != 0) {
                std::memmove(out, &history[at], layout.record_bytes);
                out += layout.record_bytes;
                ++kept;
            }
        }
        if (kept != 0 && !chunk.lengths.empty()) {
            trailer.lengths[histories++] = kept;
        } else if (kept == 0 && empty_histories_ && layout.keyed) {
            push_id(trailer.empty, layout.id(history.data()));
        } else if (kept == 0 && empty_histories_ && source_->log.header.grouping_known) {
            ++chunk.unnamed;
        }
    });
    chunk.data = {begin, out};
    chunk.records = chunk.data.size() / layout.record_bytes;
    chunk.lengths = chunk.lengths.first(histories);
    chunk.empty = trailer.empty;
}

}  // namespace hlog::read
