// Merges sorted blocks into one stream. A block is in memory only while the merge is within its
// range of keys. If too many overlap, groups of them are first merged into a temporary file.

#include <algorithm>
#include <numeric>
#include <tuple>

#include "model/message.hpp"
#include "read/scans.hpp"
#include "read/spill.hpp"

namespace hlog::read {
namespace {

using Key = std::pair<std::uint64_t, std::uint64_t>;  // Batch and ID.

/// Sorted records that wait in the log or in a spill file. Of equal keys, those of the earlier
/// segment in a list come first.
struct Segment {
    Key min;
    Key max;
    std::uint64_t memory = 0;
    std::size_t chain = 0;  ///< Neighbours with the same number follow one another in key order.
    const Piece* piece = nullptr;
    SpillFile::Place place{};
};

constexpr std::uint64_t segment_overhead = 4 * format::page_bytes;

std::vector<std::size_t> sorted_by(std::span<const Segment> segments, Key Segment::*key) {
    std::vector<std::size_t> order(segments.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](auto a, auto b) { return segments[a].*key < segments[b].*key; });
    return order;
}

/// The most memory that merging `segments` takes at once.
std::uint64_t peak_memory(std::span<const Segment> segments) {
    const std::vector<std::size_t> by_max = sorted_by(segments, &Segment::max);
    auto ending = by_max.begin();
    std::uint64_t held = 0;
    std::uint64_t peak = 0;
    for (const std::size_t starting : sorted_by(segments, &Segment::min)) {
        for (; std::pair(segments[*ending].max, *ending) <
               std::pair(segments[starting].min, starting);
             ++ending) {
            held -= segments[*ending].memory;
        }
        peak = std::max(peak, held += segments[starting].memory);
    }
    return peak;
}

class Merge {
public:
    using Load = std::function<bool(const Segment&, LoadedChunk&)>;

    Merge(std::span<const Segment> segments, const Layout& layout, std::size_t chunk_bytes,
          Load load)
        : segments_(segments),
          waiting_(sorted_by(segments, &Segment::min)),
          layout_(layout),
          chunk_bytes_(chunk_bytes),
          load_(std::move(load)) {
        std::reverse(waiting_.begin(), waiting_.end());
    }

    /// Whole histories of one batch; null at the end.
    LoadedChunk* next() {
        std::vector<std::uint32_t>& lengths = out_.block.trailer.lengths;
        lengths.clear();
        std::size_t filled = 0;
        std::uint64_t batch = 0;
        while (filled < chunk_bytes_ && activate() &&
               (filled == 0 || heap_[0].key.first == batch)) {
            batch = heap_[0].key.first;
            filled = take_history(filled);
        }
        if (filled == 0) {
            return nullptr;
        }
        const std::size_t records = filled / layout_.record_bytes;
        out_.chunk = {batch,
                      records,
                      {out_.block.storage.data(), filled},
                      std::span(lengths).first(lengths.size() == records ? 0 : lengths.size())};
        return &out_;
    }

private:
    struct Input {
        LoadedChunk loaded;
        std::span<const std::byte> rest;
        std::size_t history = 0;
    };

    struct Head {
        Key key;
        std::size_t segment;
        Input* input;

        bool operator>(const Head& other) const {
            return std::tie(key, segment) > std::tie(other.key, other.segment);
        }
    };

    /// Loads the segments that may come before the heap's top. False when all is merged.
    bool activate() {
        while (!waiting_.empty() &&
               (heap_.empty() ||
                heap_[0] > Head{segments_[waiting_.back()].min, waiting_.back(), {}})) {
            const std::size_t segment = waiting_.back();
            auto input = spare_ ? std::move(spare_) : std::make_unique<Input>();
            const bool exists = load_(segments_[segment], input->loaded);
            waiting_.pop_back();
            const Chunk& chunk = input->loaded.chunk;
            if (!exists || chunk.records == 0) {
                continue;
            }
            input->rest = chunk.data;
            input->history = 0;
            heap_.push_back({{chunk.batch, layout_.id(chunk.data.data())}, segment, input.get()});
            std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
            inputs_[segment] = std::move(input);
        }
        return !heap_.empty();
    }

    std::size_t take_history(std::size_t filled) {
        Input& input = *heap_[0].input;
        const auto lengths = input.loaded.chunk.lengths;
        const std::uint32_t length = lengths.empty() ? 1 : lengths[input.history++];
        const std::size_t bytes = length * layout_.record_bytes;
        out_.block.storage.reserve(std::max(filled + bytes, 2 * chunk_bytes_), filled);
        std::memcpy(out_.block.storage.data() + filled, input.rest.data(), bytes);
        out_.block.trailer.lengths.push_back(length);
        input.rest = input.rest.subspan(bytes);
        if (input.rest.empty()) {
            spare_ = std::move(inputs_.extract(heap_[0].segment).mapped());
            heap_[0] = heap_.back();
            heap_.pop_back();
        } else {
            heap_[0].key.second = layout_.id(input.rest.data());
            __builtin_prefetch(&input.rest[std::min(input.rest.size() - 1, 2 * bytes)]);
        }
        sift_down();
        return filled + bytes;
    }

    /// Unlike a pop and a push, this costs next to nothing while one segment stays on top.
    void sift_down() {
        for (std::size_t at = 0, child = 1; child < heap_.size(); at = child, child = 2 * at + 1) {
            child += child + 1 < heap_.size() && heap_[child] > heap_[child + 1] ? 1 : 0;
            if (!(heap_[at] > heap_[child])) {
                break;
            }
            std::swap(heap_[at], heap_[child]);
        }
    }

    std::span<const Segment> segments_;
    std::vector<std::size_t> waiting_;
    const Layout& layout_;
    std::size_t chunk_bytes_;
    Load load_;
    std::vector<Head> heap_;
    std::map<std::size_t, std::unique_ptr<Input>> inputs_;
    std::unique_ptr<Input> spare_;
    LoadedChunk out_;
};

class OrderedScan final : public QueryScan {
public:
    OrderedScan(const std::shared_ptr<detail::Source>& source, const Query& query)
        : QueryScan(source, query),
          planner_(source, query),
          pieces_(all_pieces(planner_)),
          // The rest is for the lists of blocks, the output and the program itself.
          budget_(query.memory_bytes / 3 * 2),
          chunk_bytes_(std::clamp<std::size_t>(query.memory_bytes / 1024, 16 << 10, 256 << 10)) {
        for (const Piece& piece : pieces_) {
            const format::Summary& summary = piece.entry.summary;
            const std::uint64_t histories = summary.histories_with_records();
            if (summary.records != 0) {
                segments_.push_back({{summary.batch_min, summary.ids.min},
                                     {summary.batch_min, summary.ids.max},
                                     piece.entry.bytes + segment_overhead +
                                         (histories == summary.records ? 0 : 8 * histories) +
                                         2 * sizeof(IdRun) * summary.empty,
                                     segments_.size(),
                                     &piece});
            }
        }
        drop_before_skip();
        drop_after_limit();
    }

private:
    static std::uint64_t rows(const Segment& segment) {
        return segment.piece->entry.summary.records;
    }

    /// Finds the last start of a segment with at most `skip_` rows before it. The segments that
    /// end before it need not be read.
    void drop_before_skip() {
        Key cut{};
        std::uint64_t most_before = 0;
        for (const std::size_t i : sorted_by(segments_, &Segment::min)) {
            cut = most_before <= skip_ ? segments_[i].min : cut;
            most_before += rows(segments_[i]);
        }
        std::erase_if(segments_, [&](const Segment& segment) {
            const bool unread = segment.piece->exact && segment.max < cut;
            skip_ -= unread ? rows(segment) : 0;
            return unread;
        });
    }

    /// Saves spilling what will not be asked for. A lost block would move the limit, so this
    /// holds only where that raises.
    void drop_after_limit() {
        std::uint64_t least_before = 0;
        for (const std::size_t i : sorted_by(segments_, &Segment::max)) {
            const Piece& piece = *segments_[i].piece;
            const bool certain = piece.exact && source_->options.on_damage == OnDamage::raise &&
                                 !piece.run->may_be_torn(piece.entry.summary.first);
            least_before += certain ? rows(segments_[i]) : 0;
            if (least_before >= skip_ && least_before - skip_ >= limit_) {
                std::erase_if(segments_, [cut = segments_[i].max](auto& s) { return s.min > cut; });
                return;
            }
        }
    }

    Merge merge_of(std::span<const Segment> segments) {
        return {segments, source_->log.layout, chunk_bytes_,
                [this](const Segment& segment, LoadedChunk& out) {
                    if (segment.piece != nullptr) {
                        return planner_.loader.load(*segment.piece, out);
                    }
                    spill_->read(segment.place, out);
                    return true;
                }};
    }

    /// The end of the chains from `begin` on that fit the budget together; two at least.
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

    void spill_groups() {
        const Layout& layout = source_->log.layout;
        auto file = std::make_unique<SpillFile>();
        std::vector<Segment> spilled;
        for (std::size_t begin = 0, end = 0; begin < segments_.size(); begin = end) {
            end = group_end(begin);
            Merge merge = merge_of(std::span(segments_).subspan(begin, end - begin));
            while (const LoadedChunk* loaded = merge.next()) {
                const Chunk& chunk = loaded->chunk;
                const Key first{chunk.batch, layout.id(chunk.data.data())};
                const Key last{chunk.batch, layout.id(chunk.data.last(layout.record_bytes).data())};
                spilled.push_back(
                    {first, std::max(first, last),
                     chunk.data.size() + chunk.lengths.size_bytes() + segment_overhead, begin,
                     nullptr, file->write(chunk)});
            }
        }
        segments_ = std::move(spilled);
        spill_ = std::move(file);
    }

    LoadedChunk* produce() override {
        if (!merge_) {
            while (group_end(0) < segments_.size() && peak_memory(segments_) > budget_) {
                spill_groups();
            }
            merge_.emplace(merge_of(segments_));
        }
        return merge_->next();
    }

    Planner planner_;
    std::vector<Piece> pieces_;
    std::uint64_t budget_;
    std::size_t chunk_bytes_;
    std::vector<Segment> segments_;
    std::unique_ptr<SpillFile> spill_;
    std::optional<Merge> merge_;
};

}  // namespace

std::unique_ptr<detail::ChunkSource> scan_by_key(const std::shared_ptr<detail::Source>& source,
                                                 const Query& query) {
    if (query.memory_bytes < (1 << 20)) {
        raise(ErrorCode::invalid_argument, "reading in key order needs at least 1 MiB of memory");
    }
    return std::make_unique<OrderedScan>(source, query);
}

}  // namespace hlog::read
