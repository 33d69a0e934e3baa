#include "read/query/index_walk.hpp"

#include <algorithm>

namespace hlog::read {

IndexWalk::IndexWalk(TableSource source, std::shared_ptr<const Catalog> catalog, const Query& query)
    : source_(std::move(source)),
      catalog_(std::move(catalog)),
      history_(query.history),
      batch_(query.batch.value_or(Range{0, UINT64_MAX})),
      rank_(query.rank.value_or(Range{0, UINT64_MAX})),
      in_turn_(query.batch && !query.history && source_->lookups.move_to(*query.batch)) {}

bool IndexWalk::next() {
    while (!levels_.empty() || runs_begun_ < catalog_->runs.size()) {
        if (levels_.empty()) {
            levels_.push_back({{catalog_, &catalog_->runs[runs_begun_++].top}});
        }
        Level& level = levels_.back();
        if (level.next == level.entries->size()) {
            levels_.pop_back();
            continue;
        }
        entry_ = &(*level.entries)[level.next++];
        if (!may_be_selected()) {
            continue;
        }
        if (source_.table != 0) {
            of_table_ = {entry_->is_block, entry_->offset, entry_->bytes,
                         entry_->summary.of_table(source_.table), entry_->id_list};
        }
        return true;
    }
    return false;
}

void IndexWalk::enter() {
    // The next query is likely to need the frames that this one takes only a part of.
    const bool keep = (history_ || in_turn_) && !all_selected();
    if (keep && in_turn_) {
        source_->lookups.keep_briefly(*entry_);
    }
    levels_.push_back({source_->children(run(), *entry_, depth(), keep)});
}

bool IndexWalk::may_be_selected() const {
    const format::Summary& summary = entry_->summary;
    return summary.batch_min <= std::min(batch_.last, run().last_batch) &&
           summary.batch_max >= batch_.first && run().rank_of(summary.first.writer) <= rank_.last &&
           run().rank_of(summary.last.writer) >= rank_.first &&
           (!history_ || entry_->may_hold(*history_));
}

bool IndexWalk::all_selected() const {
    const format::Summary& summary = entry_->summary;
    return batch_.contains(summary.batch_min) && batch_.contains(summary.batch_max) &&
           summary.batch_max <= run().last_batch &&
           rank_.contains(run().rank_of(summary.first.writer)) &&
           rank_.contains(run().rank_of(summary.last.writer)) &&
           (!history_ || (history_->contains(summary.ids.min) &&
                          history_->contains(summary.ids.max) && summary.unnamed == 0));
}

}  // namespace hlog::read
