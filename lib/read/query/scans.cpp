#include "read/query/scans.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/message.hpp"
#include "read/query/repeats.hpp"

namespace hlog::read {
namespace {

class StoredScan final : public QueryScan {
public:
    StoredScan(const TableSource& source, const Query& query, WantedColumns columns)
        : QueryScan(source, query), planner_(source, query) {
        planner_.loader.want_only(columns);
    }

private:
    LoadedChunk* produce() override {
        const auto skipped = [this](const format::Summary& summary) {
            const bool whole = skip_ != 0 && summary.records <= skip_;
            skip_ -= whole ? summary.records : 0;
            return whole;
        };
        loaded_.block.room = room_;
        while (const auto planned = planner_.next(skipped)) {
            if (planner_.loader.load(*planned, loaded_)) {
                return &loaded_;
            }
        }
        return nullptr;
    }

    [[nodiscard]] const BlockLoader& loader() const override { return planner_.loader; }

    Planner planner_;
    LoadedChunk loaded_;
};

class BatchScan final : public QueryScan {
public:
    BatchScan(const TableSource& source, const Query& query, WantedColumns columns)
        : QueryScan(source, query), planner_(source, query), blocks_(planned_blocks(planner_)) {
        planner_.loader.want_only(columns);
        std::stable_sort(blocks_.begin(), blocks_.end(),
                         [](const PlannedBlock& a, const PlannedBlock& b) {
                             return a.entry.summary.batch_min < b.entry.summary.batch_min;
                         });
    }

private:
    LoadedChunk* produce() override {
        loaded_.block.room = room_;
        while (next_ < blocks_.size()) {
            const PlannedBlock& planned = blocks_[next_++];
            if (skip_ != 0 && planned.exact && planned.entry.summary.records <= skip_) {
                skip_ -= planned.entry.summary.records;
            } else if (planner_.loader.load(planned, loaded_)) {
                return &loaded_;
            }
        }
        return nullptr;
    }

    [[nodiscard]] const BlockLoader& loader() const override { return planner_.loader; }

    Planner planner_;
    std::vector<PlannedBlock> blocks_;
    std::size_t next_ = 0;
    LoadedChunk loaded_;
};

/// The blocks of one writer that have been delivered.
class Delivered {
public:
    [[nodiscard]] bool has(std::uint64_t sequence) const {
        return sequence <= up_to_ || later_.contains(sequence);
    }

    void add(std::uint64_t sequence) {
        later_.insert(sequence);
        while (later_.erase(up_to_ + 1) != 0) {
            ++up_to_;
        }
    }

private:
    std::uint64_t up_to_ = 0;
    std::set<std::uint64_t> later_;
};

class FollowScan final : public QueryScan {
public:
    FollowScan(const TableSource& source, const Query& query) : QueryScan(source, query) {
        restart();
    }

private:
    void restart() {
        catalog_ = source_->catalog();
        planner_.emplace(source_, query_);
    }

    LoadedChunk* produce() override {
        LoadedChunk* loaded = next_new();
        if (loaded == nullptr && catalog_ != source_->catalog()) {
            restart();
            loaded = next_new();
        }
        return loaded;
    }

    LoadedChunk* next_new() {
        while (const auto planned = planner_->next()) {
            const format::BlockId id = planned->entry.summary.first;
            Delivered& delivered = delivered_[{planned->run->number, id.writer}];
            if (!delivered.has(id.sequence) && planner_->loader.load(*planned, loaded_)) {
                delivered.add(id.sequence);
                return &loaded_;
            }
        }
        return nullptr;
    }

    [[nodiscard]] const BlockLoader& loader() const override { return planner_->loader; }

    std::shared_ptr<const Catalog> catalog_;
    std::optional<Planner> planner_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, Delivered> delivered_;
    LoadedChunk loaded_;
};

}  // namespace

QueryScan::QueryScan(TableSource source, const Query& query)
    : source_(std::move(source)),
      query_(query),
      skip_(query.skip),
      limit_(query.limit.value_or(UINT64_MAX)) {}

const Chunk* QueryScan::next(std::span<std::byte> room) {
    room_ = room;
    while (limit_ != 0) {
        LoadedChunk* loaded = until_failure_(source_->path, [this] { return produce(); });
        if (loaded == nullptr) {
            break;
        }
        const Chunk& chunk = loaded->chunk;
        const std::uint64_t skipped = std::min<std::uint64_t>(skip_, chunk.records);
        const std::uint64_t taken = std::min<std::uint64_t>(limit_, chunk.records - skipped);
        skip_ -= skipped;
        limit_ -= taken;
        keep_rows(*loaded, skipped, skipped + taken);
        if (chunk.records != 0 || !chunk.empty.empty() || chunk.unnamed != 0) {
            return &chunk;
        }
    }
    return nullptr;
}

std::optional<std::uint64_t> QueryScan::batch_with_repeats() const {
    const auto in_blocks = loader().batch_with_repeats();
    if (in_blocks || !query_.find_repeats || !source_.layout().keyed) {
        return in_blocks;
    }
    return with_context(source_->path,
                        [this] { return read::batch_with_repeats(source_.log, query_); });
}

std::vector<PlannedBlock> planned_blocks(Planner& planner) {
    std::vector<PlannedBlock> blocks;
    while (auto planned = planner.next()) {
        planned->entry.summary.extremes = std::vector<Extremes>();
        planned->entry.summary.others = std::vector<format::TableSummary>();
        blocks.push_back(std::move(*planned));
    }
    return blocks;
}

std::unique_ptr<detail::ChunkSource> scan(const TableSource& source, const Query& query,
                                          WantedColumns columns) {
    if (query.order == Order::stored) {
        return std::make_unique<StoredScan>(source, query, columns);
    }
    if (query.order == Order::key && source.layout().keyed) {
        return scan_by_key(source, query, columns);
    }
    return std::make_unique<BatchScan>(source, query, columns);
}

std::unique_ptr<detail::ChunkSource> follow(const TableSource& source, const Query& query) {
    if (query.order != Order::stored || query.share.count != 1) {
        raise(ErrorCode::invalid_argument,
              "a growing log cannot be followed in order or in shares");
    }
    if (query.find_repeats) {
        raise(ErrorCode::invalid_argument, "find_repeats is for a scan, not for following a log");
    }
    return std::make_unique<FollowScan>(source, query);
}

}  // namespace hlog::read
