#include "events.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "model/message.hpp"

namespace hlog::geant4 {
namespace {

/// About what a block holds. A window takes this much for each block that it must read at once.
constexpr double window_bytes = 1 << 20;
constexpr double largest_window = 64 * window_bytes;
/// Where more blocks than this span an ID, reading by ID would go through the log many times over.
constexpr double most_overlap = 256;

}  // namespace

/// What the index says of a batch.
struct BatchEvents::Totals {
    std::uint64_t records = 0;
    std::optional<std::uint64_t> histories;
    Range ids{UINT64_MAX, 0};
    double id_spans = 0;  ///< The sum of the blocks' ranges of IDs.
    double densest = 0;   ///< The most records to a history in any block.

    void add(const BlockInfo& block) {
        records += block.records;
        if (block.ids) {
            ids = {std::min(ids.first, block.ids->first), std::max(ids.last, block.ids->last)};
            id_spans += static_cast<double>(block.ids->last - block.ids->first) + 1;
            densest = std::max(densest, static_cast<double>(block.records) / block.histories);
        }
    }
};

std::span<const std::byte> EventWindow::records(std::uint64_t event) const {
    const std::uint64_t begin = part_of(groups_.size(), event - first_, events_);
    const std::uint64_t end = part_of(groups_.size(), event - first_ + 1, events_);
    if (begin == end) {
        return {};
    }
    const std::size_t offset = groups_[begin].offset;
    return std::span(data_).subspan(offset,
                                    groups_[end - 1].offset + groups_[end - 1].bytes - offset);
}

std::vector<BatchEvents> BatchEvents::of(const Reader& log, std::optional<Range> range,
                                         const std::string& where) {
    static_cast<void>(log.scan({.where = where}));  // Refuses a bad expression now.
    std::map<std::uint64_t, Totals> totals;
    log.blocks([&](const BlockInfo& block) { totals[block.batch].add(block); },
               {.batch = range, .empty_histories = true});
    std::vector<BatchEvents> all;
    for (auto& [batch, total] : totals) {
        total.histories = log.count({.batch = Range{batch}}).histories;
        BatchEvents events(log, batch, total);
        events.query_.where = where;
        if (events.events_ != 0) {
            all.push_back(std::move(events));
        }
    }
    return all;
}

BatchEvents::BatchEvents(const Reader& log, std::uint64_t batch, const Totals& totals)
    : log_(log), query_{.batch = Range{batch}} {
    const auto record_bytes = static_cast<double>(log.schema().record_bytes());
    if (totals.histories == 0 && totals.records != 0) {
        raise(ErrorCode::mismatch, log.path(), ": batch ", batch, " has ", totals.records,
              " records, but counts no history");
    }
    const double overlap = totals.id_spans / std::max<double>(totals.histories.value_or(1), 1);
    if (totals.histories && overlap > 0 && overlap <= most_overlap &&
        totals.ids.last - totals.ids.first == *totals.histories - 1) {
        events_ = *totals.histories;
        first_id_ = totals.ids.first;
        ids_in_window_ = 1 + static_cast<std::uint64_t>(
                                 std::min(4 * overlap * window_bytes, largest_window) /
                                 (totals.densest * record_bytes + sizeof(EventWindow::Group)));
        return;
    }
    auto shares =
        1 + static_cast<std::uint64_t>(totals.records * record_bytes / (8 * window_bytes));
    shares = std::min(shares, totals.histories.value_or(shares));
    for (std::uint64_t share = 0; share < shares; ++share) {
        share_starts_.push_back(events_);
        events_ += events_in({share, shares}, totals);
    }
}

std::uint64_t BatchEvents::events_in(Share share, const Totals& totals) const {
    if (totals.histories && !log_.grouping_known()) {
        return part_of(*totals.histories, share.index + 1, share.count) -
               part_of(*totals.histories, share.index, share.count);
    }
    const Query query{.batch = query_.batch, .share = share};
    if (totals.histories) {
        return log_.count(query).histories.value();
    }
    std::uint64_t groups = 0;
    for (Scan scan = log_.scan(query, std::span<const Column>{});
         const Chunk* chunk = scan.next();) {
        groups += chunk->lengths.empty() ? chunk->records : chunk->lengths.size();
    }
    return groups;
}

void BatchEvents::load(std::uint64_t event, EventWindow& window) const {
    Query query = query_;
    std::uint64_t events = 0;
    window.events_ = 0;  // It stays empty if this raises.
    window.data_.clear();
    window.groups_.clear();
    if (first_id_) {
        window.first_ = event - event % ids_in_window_;
        events = std::min(ids_in_window_, events_ - window.first_);
        query.history =
            Range{*first_id_ + window.first_, *first_id_ + window.first_ + (events - 1)};
        window.groups_.resize(events);
    } else {
        const auto next = std::ranges::upper_bound(share_starts_, event);
        window.first_ = next[-1];
        events = (next == share_starts_.end() ? events_ : *next) - window.first_;
        query.share = {static_cast<std::uint64_t>(next - share_starts_.begin() - 1),
                       share_starts_.size()};
    }
    for (Scan scan = log_.scan(query); const Chunk* chunk = scan.next();) {
        chunk->for_each_history([&](std::span<const std::byte> records) {
            const EventWindow::Group group{window.data_.size(), records.size()};
            window.data_.insert(window.data_.end(), records.begin(), records.end());
            if (!first_id_) {
                window.groups_.push_back(group);
                return;
            }
            std::uint64_t id = 0;
            std::memcpy(&id, records.data() + log_.schema().key()->offset, sizeof id);
            if (std::exchange(window.groups_[id - query.history->first], group).bytes != 0) {
                raise(ErrorCode::mismatch, log_.path(), ": batch ", batch(), " holds history ", id,
                      " twice; hlogtool merge --renumber gives each its own ID");
            }
        });
    }
    window.events_ = events;
}

}  // namespace hlog::geant4
