// Reading in key order merges the sorted blocks into one stream. If too many overlap for the memory
// budget, they are merged a slice at a time. If even the slices would not fit, groups of blocks are
// first merged into a temporary file, which takes nearly twice as long.

#include <algorithm>

#include "model/message.hpp"
#include "read/query/scans.hpp"
#include "read/sort/segments.hpp"

namespace hlog::read {
namespace {

constexpr std::uint64_t segment_overhead = 3 * format::page_bytes;
constexpr std::uint64_t least_slice_bytes = 16 << 10;

class OrderedScan final : public QueryScan {
public:
    OrderedScan(const TableSource& source, const Query& query, WantedColumns columns)
        : QueryScan(source, query),
          planner_(source, query),
          blocks_(planned_blocks(planner_)),
          list_budget_(query.memory_bytes / 8),
          // The rest is for the lists of blocks, the output and the program itself.
          budget_(query.memory_bytes / 3 * 2),
          chunk_bytes_(std::clamp<std::size_t>(query.memory_bytes / 1024, 16 << 10, 256 << 10)) {
        planner_.loader.want_only(columns);
        const Layout& layout = source.layout();
        for (const PlannedBlock& planned : blocks_) {
            const format::Summary& summary = planned.entry.summary;
            const std::uint64_t histories = summary.histories_with_records();
            const std::uint64_t decoded =
                layout.compressed ? summary.records * layout.record_bytes : 0;
            if (summary.records != 0) {
                segments_.push_back({{summary.batch_min, summary.ids.min},
                                     {summary.batch_min, summary.ids.max},
                                     planned.entry.bytes + decoded + segment_overhead +
                                         (histories == summary.records ? 0 : 8 * histories) +
                                         (layout.log_tables == 1
                                              ? 0
                                              : (8 + sizeof(IdRun)) * (histories + summary.empty)) +
                                         2 * sizeof(IdRun) * summary.empty,
                                     segments_.size(),
                                     &planned});
            }
        }
        drop_unwanted();
    }

private:
    static std::uint64_t rows(const Segment& segment) {
        return segment.planned != nullptr ? segment.planned->entry.summary.records
                                          : segment.location.records;
    }

    void drop_unwanted() {
        drop_before_skip();
        drop_after_limit();
    }

    /// Finds the last start of a segment with at most `skip_` rows before it. The segments that
    /// end before it need not be read.
    void drop_before_skip() {
        SortKey cut{};
        std::uint64_t most_before = 0;
        for (const std::size_t i : sorted_by(segments_, &Segment::min)) {
            cut = most_before <= skip_ ? segments_[i].min : cut;
            most_before += rows(segments_[i]);
        }
        std::erase_if(segments_, [&](const Segment& segment) {
            const bool unread =
                (segment.planned == nullptr || segment.planned->exact) && segment.max < cut;
            skip_ -= unread ? rows(segment) : 0;
            return unread;
        });
    }

    /// Drops the segments that start after the last wanted row. It counts only rows that are sure
    /// to come, so none of a block that might be skipped as damaged or torn.
    void drop_after_limit() {
        std::uint64_t least_before = 0;
        for (const std::size_t i : sorted_by(segments_, &Segment::max)) {
            const PlannedBlock* planned = segments_[i].planned;
            const bool certain = planned == nullptr ||
                                 (planned->exact && source_->options.on_damage == OnDamage::raise &&
                                  !planned->run->may_be_torn(planned->entry.summary.first));
            least_before += certain ? rows(segments_[i]) : 0;
            if (least_before >= skip_ && least_before - skip_ >= limit_) {
                std::erase_if(segments_, [cut = segments_[i].max](auto& s) { return s.min > cut; });
                return;
            }
        }
    }

    SegmentMerge merge_of(std::span<const Segment> segments) {
        return {segments, source_.layout(), chunk_bytes_,
                [this](const Segment& segment, LoadedChunk& out) {
                    if (segment.planned != nullptr) {
                        return planner_.loader.load(*segment.planned, out);
                    }
                    spill_->read(segment.location, out);
                    return true;
                }};
    }

    /// Where the group that starts at `begin` ends: as many chains as fit the budget, two at least.
    [[nodiscard]] std::size_t group_end(std::size_t begin) const {
        std::uint64_t memory = 0;
        std::size_t end = begin;
        for (std::size_t chains = 0; end < segments_.size(); ++chains) {
            std::size_t next = end;
            std::uint64_t largest = 0;
            for (; next < segments_.size() && segments_[next].chain == segments_[end].chain;
                 ++next) {
                largest = std::max(largest, segments_[next].memory);
            }
            if ((memory += largest) > budget_ && chains >= 2) {
                break;
            }
            end = next;
        }
        return end;
    }

    /// Writes `chunk` to `file`, as the next segment of a chain.
    Segment spill(const Chunk& chunk, std::size_t chain, SpillFile& file,
                  std::uint64_t log_offset = 0) const {
        const Layout& layout = source_.layout();
        const SortKey first{chunk.batch, layout.id(chunk.data.data())};
        const SortKey last{chunk.batch, layout.id(chunk.data.last(layout.record_bytes).data())};
        return {first,
                std::max(first, last),
                chunk.data.size() + chunk.lengths.size_bytes() + segment_overhead,
                chain,
                nullptr,
                file.write(chunk, log_offset)};
    }

    /// The size of slices with which all blocks can be merged at once, or 0 if they would be too
    /// small or too many.
    [[nodiscard]] std::uint64_t slice_bytes() const {
        const std::uint64_t each = budget_ / peak_of(segments_).segments;
        if (each < least_slice_bytes + segment_overhead) {
            return 0;
        }
        std::uint64_t slices = 0;
        for (const Segment& segment : segments_) {
            slices += segment.memory / (each - segment_overhead) + 1;
        }
        return slices * sizeof(Segment) <= list_budget_ ? each - segment_overhead : 0;
    }

    /// Checks each block and cuts it between histories. A slice is read from the log again if that
    /// holds it byte for byte, and is otherwise copied to the spill file.
    void slice_blocks(std::uint64_t most_bytes) {
        const std::size_t record_bytes = source_.layout().record_bytes;
        auto file = std::make_unique<SpillFile>(*source_->log.file, source_.layout());
        std::vector<Segment> slices;
        LoadedChunk loaded;
        for (const Segment& segment : segments_) {
            if (!planner_.loader.load(*segment.planned, loaded)) {
                continue;
            }
            const Block& block = loaded.block;
            for (Chunk rest = loaded.chunk; rest.records != 0;) {
                const Chunk slice = split_off(rest, record_bytes, most_bytes);
                const std::uint64_t within = slice.data.data() - block.records.data();
                slices.push_back(spill(slice, segment.chain, *file,
                                       block.offset == 0 ? 0 : block.offset + within));
            }
        }
        replace_segments(std::move(slices), std::move(file));
    }

    void spill_groups() {
        auto file = std::make_unique<SpillFile>(*source_->log.file, source_.layout());
        std::vector<Segment> spilled;
        for (std::size_t begin = 0, end = 0; begin < segments_.size(); begin = end) {
            end = group_end(begin);
            SegmentMerge merge = merge_of(std::span(segments_).subspan(begin, end - begin));
            while (const LoadedChunk* loaded = merge.next()) {
                spilled.push_back(spill(loaded->chunk, begin, *file));
            }
        }
        replace_segments(std::move(spilled), std::move(file));
    }

    void replace_segments(std::vector<Segment> segments, std::unique_ptr<SpillFile> file) {
        segments_ = std::move(segments);
        spill_ = std::move(file);
        drop_unwanted();
    }

    [[nodiscard]] bool over_budget() const {
        return group_end(0) < segments_.size() && peak_of(segments_).memory > budget_;
    }

    LoadedChunk* produce() override {
        if (!merge_) {
            if (const std::uint64_t bytes = !spill_ && over_budget() ? slice_bytes() : 0) {
                slice_blocks(bytes);
            }
            while (over_budget()) {
                spill_groups();
            }
            merge_.emplace(merge_of(segments_));
        }
        return merge_->next();
    }

    [[nodiscard]] const BlockLoader& loader() const override { return planner_.loader; }

    Planner planner_;
    std::vector<PlannedBlock> blocks_;
    std::uint64_t list_budget_;
    std::uint64_t budget_;
    std::size_t chunk_bytes_;
    std::vector<Segment> segments_;
    std::unique_ptr<SpillFile> spill_;
    std::optional<SegmentMerge> merge_;
};

}  // namespace

std::unique_ptr<detail::ChunkSource> scan_by_key(const TableSource& source, const Query& query,
                                                 WantedColumns columns) {
    if (query.memory_bytes < (1 << 20)) {
        raise(ErrorCode::invalid_argument, "reading in key order needs at least 1 MiB of memory");
    }
    return std::make_unique<OrderedScan>(source, query, columns);
}

}  // namespace hlog::read
