#include "read/query/planner.hpp"

#include <algorithm>

#include "model/message.hpp"

namespace hlog::read {
namespace {

const Query& checked(const Query& query, const Layout& layout) {
    constexpr auto invalid = ErrorCode::invalid_argument;
    if (query.history && !layout.keyed) {
        raise(invalid, "it has no key, so histories cannot be selected by ID");
    }
    for (const auto& range : {query.history, query.batch, query.rank}) {
        if (range && range->first > range->last) {
            raise(invalid, "the range from ", range->first, " to ", range->last, " runs backwards");
        }
    }
    if (query.share.index >= query.share.count) {
        raise(invalid, "there is no share ", query.share.index, " of ", query.share.count,
              "; they count from 0");
    }
    if (query.empty_histories && (query.order == Order::key || query.skip != 0 || query.limit)) {
        raise(invalid, "empty histories cannot be listed in key order, or with skip or limit");
    }
    return query;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

/// The part of the `size` items from `at` on that lies from `begin` up to `end`.
Fraction portion_of(std::uint64_t at, std::uint64_t size, std::uint64_t begin, std::uint64_t end) {
    return {std::clamp(begin, at, at + size) - at, std::clamp(end, at, at + size) - at, size};
}

}  // namespace

Planner::Planner(const TableSource& source, const Query& query, Unit unit)
    : Planner(source, checked(query, source.layout()), unit, source.catalog()) {}

Planner::Planner(const TableSource& source, const Query& query, Unit unit,
                 const std::shared_ptr<const Catalog>& catalog)
    : loader(source, query),
      source_(source),
      walk_(source, catalog, query),
      history_(query.history),
      unit_(unit),
      filtered_(!query.where.empty()),
      shared_(query.share.count > 1),
      empty_histories_(query.empty_histories) {
    if (shared_) {
        const RowCounts total = total_size();
        const auto start_of = [&, count = query.share.count](std::uint64_t index) {
            const std::uint64_t rows = scaled(total.rows, index, count);
            return RowCounts{rows, total.rows == 0 ? scaled(total.empties, index, count)
                                                   : scaled(total.empties, rows, total.rows)};
        };
        share_begin_ = start_of(query.share.index);
        share_end_ = start_of(query.share.index + 1);
    }
}

Planner::RowCounts Planner::size_of(const IndexWalk& walk) const {
    const format::Summary& summary = walk.entry().summary;
    RowCounts size{summary.records,
                   empty_histories_ ? summary.empty + (history_ ? 0 : summary.unnamed) : 0};
    if (unit_ == Unit::histories) {
        size = {summary.histories - (history_ ? summary.unnamed : 0), 0};
    }
    if (history_ && !walk.all_selected()) {
        // Readers must agree without reading the block, so take its IDs to be evenly spread.
        const format::IdCover& ids = summary.ids;
        const std::uint64_t all = ids.max - ids.min;
        const std::uint64_t inside =
            std::min(ids.max, history_->last) - std::max(ids.min, history_->first);
        for (std::uint64_t* count : {&size.rows, &size.empties}) {
            *count = *count == 0 || all == 0 ? *count : 1 + scaled(*count - 1, inside, all);
        }
    }
    return size;
}

Planner::RowCounts Planner::total_size() const {
    RowCounts total;
    for (IndexWalk walk = walk_; walk.next();) {
        if (walk.entry().is_block || walk.all_selected()) {
            const RowCounts size = size_of(walk);
            if (__builtin_add_overflow(total.rows, size.rows, &total.rows) ||
                __builtin_add_overflow(total.empties, size.empties, &total.empties)) {
                raise(ErrorCode::limit, "it holds more than 2^64 - 1 histories");
            }
        } else {
            walk.enter();
        }
    }
    return total;
}

Planner::Cut Planner::cut_to_share(const RowCounts& size) const {
    if (!shared_) {
        return {};
    }
    return {portion_of(at_.rows, size.rows, share_begin_.rows, share_end_.rows),
            portion_of(at_.empties, size.empties, share_begin_.empties, share_end_.empties)};
}

bool Planner::is_exact(const Cut& cut) const {
    return !filtered_ && walk_.all_selected() && cut.rows.is_all() && cut.empties.is_all() &&
           !source_->has_dropped(walk_.run(), walk_.entry());
}

bool Planner::passes_over(const Cut& cut, const Shortcut& shortcut) {
    const format::Entry& entry = walk_.entry();
    if (shared_ && !entry.is_block && !walk_.all_selected()) {
        return false;  // Its size can only be counted from inside.
    }
    return (cut.rows.is_none() && cut.empties.is_none()) ||
           !loader.may_match(walk_.run(), entry.summary) ||
           (shortcut && is_exact(cut) && shortcut(entry.summary));
}

std::optional<PlannedBlock> Planner::next(const Shortcut& shortcut) {
    while (walk_.next()) {
        // A damaged index frame may have yielded less than its summary counts.
        for (; level_ends_.size() > walk_.depth(); level_ends_.pop_back()) {
            at_ = level_ends_.back().value_or(at_);
        }
        if (shared_ && at_.rows >= share_end_.rows && at_.empties >= share_end_.empties) {
            break;
        }
        const format::Entry& entry = walk_.entry();
        const RowCounts size = shared_ ? size_of(walk_) : RowCounts{};
        const RowCounts end{at_.rows + size.rows, at_.empties + size.empties};
        const Cut cut = cut_to_share(size);
        if (passes_over(cut, shortcut) ||
            (entry.is_block && source_->has_dropped(walk_.run(), entry))) {
            at_ = end;
        } else if (!entry.is_block) {
            level_ends_.push_back(walk_.all_selected() ? std::optional(end) : std::nullopt);
            walk_.enter();
        } else {
            at_ = end;
            return PlannedBlock{&walk_.run(), entry, cut.rows, cut.empties, is_exact(cut)};
        }
    }
    return std::nullopt;
}

}  // namespace hlog::read
