#include <hlog/history_walk.hpp>

#include <algorithm>
#include <map>
#include <numeric>

#include <hlog/reader.hpp>

#include "model/message.hpp"
#include "model/task.hpp"
#include "read/query/scans.hpp"

namespace hlog {

class detail::Walker {
public:
    /// `tables` are all of the log's, or just that of `source`. `where` is for one of them.
    Walker(const read::TableSource& source, TableSchemas tables, const Query& query,
           std::size_t filtered)
        : source_(source),
          tables_(std::move(tables)),
          range_(query.history),
          filtered_(filtered),
          planner_(source,
                   {.history = query.history,
                    .batch = query.batch,
                    .rank = query.rank,
                    .share = query.share,
                    .empty_histories = true},
                   read::Planner::Unit::histories),
          rows_(tables_.size()),
          rests_(tables_.size()) {
        if (!query.where.empty()) {
            where_.emplace(query.where, read::names_of({source.log, source.table + filtered}));
        }
        if (query.order == Order::batch) {
            by_batch_ = read::planned_blocks(planner_);
            std::ranges::stable_sort(by_batch_, {}, [](const read::PlannedBlock& planned) {
                return planned.entry.summary.batch_min;
            });
            std::ranges::reverse(by_batch_);
        }
        if (tables_.size() > 1) {
            block_.also.set();
        } else if (where_) {
            where_->for_each_column([this](std::size_t table, auto...) { block_.also.set(table); });
        }
        history_.rows = rows_;
        history_.walker_ = this;
    }

    const WholeHistory* next() {
        while (at_ == end_ && unnamed_ == 0) {
            if (!until_failure_(source_->path, [this] { return load(); })) {
                return nullptr;
            }
        }
        const bool listed = at_ != end_;
        for (std::size_t table = 0; table < tables_.size(); ++table) {
            const std::size_t bytes = listed ? lengths(table)[at_] * record_bytes(table) : 0;
            rows_[table] = rests_[table].first(bytes);
            rests_[table] = rests_[table].subspan(bytes);
        }
        history_.id = listed && !ids_.empty() ? std::optional(ids_[at_]) : std::nullopt;
        listed ? ++at_ : --unnamed_;
        return &history_;
    }

    std::uint64_t skip_unnamed() { return at_ == end_ ? std::exchange(unnamed_, 0) : 0; }

    [[nodiscard]] std::size_t find(std::string_view table) const {
        return with_context(source_->path, [&] { return find_table(tables_, table); });
    }

    [[nodiscard]] std::size_t count(std::size_t table) const {
        return rows_[table].size() / record_bytes(table);
    }

    void convert(std::size_t table, const Schema& layout, void* out) {
        with_context(source_->path, [&] {
            const auto at =
                converters_.try_emplace({table, &layout}, tables_[table].schema, layout).first;
            if (!rows_[table].empty()) {
                at->second(rows_[table].data(), out, count(table));
            }
        });
    }

private:
    [[nodiscard]] std::size_t record_bytes(std::size_t table) const {
        return source_->log.layout.table(source_.table + table).record_bytes;
    }

    /// Here and below, `table` is a place in `tables_`.
    read::Block& block_of(std::size_t table) { return table == 0 ? block_ : block_.others[table]; }

    std::vector<std::uint32_t>& lengths(std::size_t table) {
        return block_of(table).trailer.all_lengths;
    }

    /// False at the end. A block that is dropped gives no history.
    bool load() {
        std::optional<read::PlannedBlock> planned;
        if (by_batch_.empty()) {
            planned = planner_.next();
        } else {
            planned = std::move(by_batch_.back());
            by_batch_.pop_back();
        }
        if (!planned) {
            return false;
        }
        const format::Summary& summary = planned->entry.summary;
        Task::count_loaded(summary.records);
        if (source_->load(*planned->run, planned->entry, block_)) {
            history_.batch = summary.batch_min;
            source_->log.layout.others.empty() ? list_from_records() : list_from_sections();
            if (where_) {
                keep_matching(planned->run->rank_of(summary.first.writer));
            }
            select(summary.histories - lengths(0).size(), planned->rows);
        }
        return true;
    }

    void list_from_sections() {
        ids_.clear();
        for (const IdRun& run : block_.sections.ids) {
            for (std::uint64_t i = 0; i < run.count; ++i) {
                ids_.push_back(run.first + i * run.stride);
            }
        }
    }

    /// Puts the empty histories among the others, by ID.
    void list_from_records() {
        const Layout& layout = source_.layout();
        read::Block& block = block_;
        ids_.clear();
        lengths(0).clear();
        auto empty = block.trailer.empty.begin();
        const auto take_empty_up_to = [&](std::uint64_t id) {
            while (empty != block.trailer.empty.end() && empty->first <= id) {
                ids_.push_back(empty->first);
                lengths(0).push_back(0);
                empty->first += empty->stride;
                empty += --empty->count == 0 ? 1 : 0;
            }
        };
        const Chunk chunk{0, block.records.size() / layout.record_bytes, block.records,
                          block.trailer.lengths};
        chunk.for_each_history([&](std::span<const std::byte> records) {
            if (layout.keyed) {
                take_empty_up_to(layout.id(records.data()));
                ids_.push_back(layout.id(records.data()));
            }
            lengths(0).push_back(static_cast<std::uint32_t>(records.size() / layout.record_bytes));
        });
        take_empty_up_to(UINT64_MAX);
    }

    void keep_matching(std::uint64_t rank) {
        seen_.batch = history_.batch;
        seen_.rank = rank;
        seen_.histories = lengths(0).size();
        for (std::size_t table = 0; table < block_.others.size(); ++table) {
            seen_.set(table, block_.others[table].records,
                      block_.others[table].trailer.all_lengths);
        }
        seen_.set(source_.table, block_.records, lengths(0));
        const std::span records = block_of(filtered_).records;
        const std::size_t bytes = record_bytes(filtered_);
        where_->evaluate(seen_, keep_);
        std::size_t row = 0;
        std::size_t kept = 0;
        for (std::uint32_t& length : lengths(filtered_)) {
            const std::size_t before = kept;
            for (const std::size_t end = row + length; row < end; ++row) {
                if (keep_[row] != 0) {
                    std::memmove(&records[kept++ * bytes], &records[row * bytes], bytes);
                }
            }
            length = static_cast<std::uint32_t>(kept - before);
        }
    }

    /// Cuts the block's histories, the listed ones first, down to the range of IDs and the share.
    void select(std::uint64_t unnamed, const read::Fraction& share) {
        std::uint64_t first = 0;
        std::uint64_t listed = lengths(0).size();
        if (range_) {
            const auto is_below = [this](std::uint64_t id) { return id < range_->first; };
            const auto is_within = [this](std::uint64_t id) { return range_->contains(id); };
            const auto begin = std::find_if_not(ids_.begin(), ids_.end(), is_below);
            first = begin - ids_.begin();
            listed = std::find_if_not(begin, ids_.end(), is_within) - begin;
            unnamed = 0;
        }
        const auto [begin, end] = share.of(listed + unnamed);
        at_ = first + std::min(begin, listed);
        end_ = first + std::min(end, listed);
        unnamed_ = end - begin - (end_ - at_);
        for (std::size_t table = 0; table < tables_.size(); ++table) {
            const std::span before = std::span(lengths(table)).first(at_);
            const std::size_t rows = std::accumulate(before.begin(), before.end(), std::size_t{0});
            rests_[table] = block_of(table).records.subspan(rows * record_bytes(table));
        }
    }

    read::TableSource source_;
    TableSchemas tables_;
    std::optional<Range> range_;
    std::size_t filtered_;
    std::optional<read::Expression> where_;
    read::Rows seen_;  ///< By `where_`.
    std::vector<std::uint8_t> keep_;
    read::Planner planner_;
    std::vector<read::PlannedBlock> by_batch_;  ///< The next one is last.
    UntilFailure until_failure_;
    std::map<std::pair<std::size_t, const Schema*>, Converter> converters_;

    // The current block.
    read::Block block_;
    std::vector<std::uint64_t> ids_;
    std::uint64_t at_ = 0;
    std::uint64_t end_ = 0;
    std::uint64_t unnamed_ = 0;
    std::vector<std::span<const std::byte>> rows_;
    std::vector<std::span<const std::byte>> rests_;
    WholeHistory history_;
};

std::size_t WholeHistory::count(std::string_view table) const {
    return walker_->count(walker_->find(table));
}

void WholeHistory::convert(std::string_view table, const Schema& layout, void* out) const {
    walker_->convert(walker_->find(table), layout, out);
}

HistoryWalk::HistoryWalk(std::unique_ptr<detail::Walker> walker) : walker_(std::move(walker)) {}
HistoryWalk::HistoryWalk(HistoryWalk&& other) noexcept = default;
HistoryWalk& HistoryWalk::operator=(HistoryWalk&& other) noexcept = default;
HistoryWalk::~HistoryWalk() = default;

const WholeHistory* HistoryWalk::next() {
    return walker_->next();
}

std::uint64_t HistoryWalk::skip_unnamed() {
    return walker_->skip_unnamed();
}

HistoryWalk Reader::histories(const Query& query, std::string_view where_table) const {
    return HistoryWalk(with_context(path(), [&] {
        if (!grouping_known()) {
            raise(ErrorCode::invalid_argument,
                  "it does not know which records belong to one history");
        }
        if (query.order == Order::key || query.skip != 0 || query.limit) {
            raise(ErrorCode::invalid_argument,
                  "whole histories cannot be taken in key order, or with skip or limit");
        }
        const TableSchemas all = tables();
        return std::make_unique<detail::Walker>(
            read::TableSource::of(*this), all, query,
            where_table.empty() ? 0 : find_table(all, where_table));
    }));
}

}  // namespace hlog
