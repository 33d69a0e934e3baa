// Checks what ordinary reading takes on trust.

#include <algorithm>

#include "model/message.hpp"
#include "read/open/damage.hpp"
#include "read/query/finished.hpp"
#include "read/query/index_walk.hpp"

namespace hlog {
namespace {

using format::require;

constexpr std::size_t listed_repeats = 100;

void check_order(const read::Block& block, const format::Summary& summary, const Layout& layout) {
    std::uint64_t previous = 0;
    const Chunk chunk{0, summary.records, block.records, block.trailer.lengths};
    chunk.for_each_history([&](std::span<const std::byte> history) {
        const std::uint64_t id = layout.id(history.data());
        require(id >= std::exchange(previous, id), "its histories are not sorted");
        for (std::size_t at = layout.record_bytes; at < history.size(); at += layout.record_bytes) {
            require(layout.id(&history[at]) == id, "the keys within one of its histories differ");
        }
    });
}

void check_booleans(const read::Block& block, const Layout& layout) {
    for_each_leaf(layout.schema.fields(), 0, [&](const Field& field, std::size_t offset) {
        const std::size_t count = field.type == Type::boolean ? field.elements() : 0;
        for (std::size_t at = offset; count != 0 && at < block.records.size();
             at += layout.record_bytes) {
            require(std::all_of(&block.records[at], &block.records[at] + count,
                                [](std::byte value) { return value <= std::byte{1}; }),
                    "it holds a boolean that is neither 0 nor 1");
        }
    });
}

void check_ids(const std::vector<std::uint64_t>& ids, const format::Summary& summary) {
    if (ids.empty()) {
        return;
    }
    const format::IdCover& cover = summary.ids;
    const auto [min, max] = std::minmax_element(ids.begin(), ids.end());
    bool holds = *min == cover.min && *max == cover.max;
    std::vector<bool> seen(summary.regular ? ids.size() : 0);
    for (auto id = ids.begin(); holds && id != ids.end(); ++id) {
        holds = cover.stride == 1 || cover.may_hold(Range{*id});
        if (summary.regular) {
            const std::uint64_t step = (*id - cover.min) / cover.stride;
            holds = holds && cover.min + step * cover.stride == *id && !seen[step];
            seen[step] = true;
        }
    }
    require(holds, "its IDs differ from its summary");
}

class Verifier {
public:
    explicit Verifier(std::shared_ptr<detail::Source> source)
        : source_(std::move(source)), layout_(source_->log.layout) {}

    /// Returns with `repeats` and `repeated` filled in.
    Verification run() {
        check_run_starts();
        for (const auto& [batch, blocks] : list_blocks()) {
            check_batch(batch, blocks);
        }
        return std::move(result_);
    }

private:
    /// An index entry above a block, and those above it in turn.
    struct Above {
        std::uint64_t offset;
        format::IdCover ids;
        std::shared_ptr<const Above> parent;
    };

    struct BatchBlocks {
        std::vector<read::PlannedBlock> blocks;
        std::vector<std::shared_ptr<const Above>> above;
    };

    void check_run_starts() {
        for (const read::Run& run : source_->catalog()->runs) {
            const auto problem = read::damage_in([&] {
                static_cast<void>(source_->log.run_start(run.footer.run_start, run.number));
            });
            if (problem && !run.is_open()) {
                source_->report(
                    {message("the start of run ", run.number, " is damaged: ", *problem), false});
            }
        }
    }

    std::map<std::uint64_t, BatchBlocks> list_blocks() {
        std::map<std::uint64_t, BatchBlocks> batches;
        std::vector<std::shared_ptr<const Above>> path(1);
        for (read::IndexWalk walk(source_, source_->catalog(), {}); walk.next();) {
            const format::Entry& entry = walk.entry();
            path.resize(walk.depth() + 1);
            if (entry.is_block) {
                BatchBlocks& batch = batches[entry.summary.batch_min];
                batch.blocks.push_back({&walk.run(), entry});
                batch.above.push_back(path.back());
            } else {
                path.push_back(std::make_shared<const Above>(
                    Above{entry.offset, entry.summary.ids, path.back()}));
                walk.enter();
            }
        }
        return batches;
    }

    void check_batch(std::uint64_t number, const BatchBlocks& batch) {
        std::set<std::uint64_t> repeated;
        IdCollector collector = read::collector_for(batch.blocks, [&](std::uint64_t id) {
            ++result_.repeats;
            repeated.insert(id);
            if (result_.repeated.size() + repeated.size() > listed_repeats) {
                repeated.erase(std::prev(repeated.end()));
            }
        });
        for (std::size_t i = 0; i < batch.blocks.size(); ++i) {
            if (check_block(batch.blocks[i])) {
                check_index(batch.above[i].get());
                for (const std::uint64_t id : ids_) {
                    collector.add(id);
                }
            }
        }
        collector.finish();
        for (const std::uint64_t id : repeated) {
            result_.repeated.push_back({number, id});
        }
    }

    bool check_block(const read::PlannedBlock& planned) {
        if (!source_->load(*planned.run, planned.entry, block_)) {
            return false;
        }
        const format::Summary& summary = planned.entry.summary;
        ids_.clear();
        if (layout_.keyed) {
            read::for_each_id(block_, layout_, [this](std::uint64_t id) { ids_.push_back(id); });
        }
        const auto problem = read::damage_in([&] {
            check_order(block_, summary, layout_);
            check_booleans(block_, layout_);
            check_ids(ids_, summary);
            require(find_extremes(layout_, block_.records) == summary.extremes,
                    "its min and max differ from its summary");
        });
        if (problem) {
            source_->lose(*planned.run, planned.entry, *problem);
        }
        return !problem;
    }

    void check_index(const Above* above) {
        for (; above != nullptr; above = above->parent.get()) {
            const auto covered = [above](std::uint64_t id) {
                return above->ids.may_hold(Range{id});
            };
            if (above->ids.stride != 1 && !std::all_of(ids_.begin(), ids_.end(), covered)) {
                source_->report({message("the summary of the index frame at offset ", above->offset,
                                         " hides histories from lookups"),
                                 false});
            }
        }
    }

    std::shared_ptr<detail::Source> source_;
    const Layout& layout_;
    read::Block block_;
    std::vector<std::uint64_t> ids_;
    Verification result_;
};

}  // namespace

Verification Reader::verify() const {
    const Reader fresh(with_context(path(), [this] {
        return detail::Source::open(source_->log.file, path(), {.on_damage = OnDamage::skip});
    }));
    Verification result = with_context(path(), [&] { return Verifier(fresh.source_).run(); });
    result.counts = fresh.count();
    result.damage = fresh.damage();
    result.state = fresh.state();
    return result;
}

}  // namespace hlog
