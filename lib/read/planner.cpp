#include "read/planner.hpp"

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
    return query;
}

std::uint64_t rows_reached(IndexWalk walk) {
    std::uint64_t rows = 0;
    while (walk.next()) {
        if (walk.entry().is_block || walk.all_selected()) {
            rows += walk.entry().summary.records;
        } else {
            walk.enter();
        }
    }
    return rows;
}

std::uint64_t fraction_of(std::uint64_t rows, std::uint64_t index, std::uint64_t count) {
    __extension__ using Wide = unsigned __int128;
    return static_cast<std::uint64_t>(Wide{rows} * index / count);
}

}  // namespace

Planner::Planner(const std::shared_ptr<detail::Source>& source, const Query& query)
    : Planner(source, checked(query, source->log.layout), source->catalog()) {}

Planner::Planner(const std::shared_ptr<detail::Source>& source, const Query& query,
                 const std::shared_ptr<const Catalog>& catalog)
    : loader(source, query),
      source_(source),
      walk_(source, catalog, query),
      filtered_(!query.where.empty()),
      shared_(query.share.count > 1) {
    if (shared_) {
        const auto [index, count] = query.share;
        const std::uint64_t rows = rows_reached(walk_);
        share_begin_ = fraction_of(rows, index, count);
        share_end_ = index + 1 == count ? UINT64_MAX : fraction_of(rows, index + 1, count);
    }
}

bool Planner::is_exact() const {
    const format::Entry& entry = walk_.entry();
    // A block without records that lies at the share's end belongs to the next share.
    const bool may_end_empty = !entry.is_block || entry.summary.records == 0;
    return !filtered_ && walk_.all_selected() && row_ >= share_begin_ &&
           (!shared_ || row_ + entry.summary.records + (may_end_empty ? 1 : 0) <= share_end_) &&
           !source_->has_dropped(walk_.run(), entry);
}

bool Planner::passes_over(const Shortcut& shortcut) {
    const format::Entry& entry = walk_.entry();
    if (shared_ && !entry.is_block && !walk_.all_selected()) {
        return false;  // Its rows can only be counted from inside.
    }
    const std::uint64_t end = row_ + entry.summary.records;
    const bool before_share =
        entry.is_block ? row_ < share_begin_ && end <= share_begin_ : end < share_begin_;
    return before_share || !loader.may_match(entry.summary) ||
           (shortcut && is_exact() && shortcut(entry.summary));
}

std::optional<Piece> Planner::next(const Shortcut& shortcut) {
    while (walk_.next()) {
        // A damaged index frame may have yielded fewer rows than its summary counts.
        for (; level_ends_.size() > walk_.depth(); level_ends_.pop_back()) {
            row_ = level_ends_.back().value_or(row_);
        }
        if (shared_ && row_ >= share_end_) {
            break;
        }
        const format::Entry& entry = walk_.entry();
        const std::uint64_t end = row_ + entry.summary.records;
        if (passes_over(shortcut) || (entry.is_block && source_->has_dropped(walk_.run(), entry))) {
            row_ = end;
        } else if (!entry.is_block) {
            level_ends_.push_back(walk_.all_selected() ? std::optional(end) : std::nullopt);
            walk_.enter();
        } else {
            Piece piece{.run = &walk_.run(), .entry = entry, .exact = is_exact()};
            if (shared_) {
                piece.first_row = share_begin_ - std::min(share_begin_, row_);
                piece.end_row = share_end_ - row_;
                piece.has_empty_histories = row_ >= share_begin_;
            }
            row_ = end;
            return piece;
        }
    }
    return std::nullopt;
}

}  // namespace hlog::read
