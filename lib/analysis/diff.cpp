/// Three passes, of which most logs need only the first:
/// 1. Both logs go by in step, in (batch, ID) order. Histories that differ and share their
///    identity with others are set aside.
/// 2. Those are sorted by content, and the ones that agree cancel.
/// 3. The rest are put back in order, and reported.

#include <hlog/diff.hpp>

#include <algorithm>
#include <deque>
#include <utility>

#include "analysis/comparison.hpp"
#include "analysis/history_stream.hpp"
#include "model/message.hpp"
#include "model/tables.hpp"
#include "read/query/counts.hpp"
#include "read/query/records_to_read.hpp"

namespace hlog {

namespace {

using namespace analysis;

constexpr std::size_t least_memory = std::size_t{1} << 20;
constexpr std::uint64_t slack = Comparison::signature_slack;
constexpr std::size_t most_candidates = 4096;
constexpr std::array<std::size_t, 2> sides{0, 1};

auto identity(const Place& place) {
    return std::pair(place.batch, place.id);
}

/// Histories of one side that wait for a partner of about their signature.
struct Candidates {
    struct Entry {
        std::uint64_t signature;
        SavedHistory history;
    };
    std::deque<Entry> entries;
    std::size_t bytes = 0;

    void remove(const std::deque<Entry>::iterator& entry) {
        bytes -= entry->history.records.size();
        entries.erase(entry);
    }
};

class Differ {
public:
    Differ(const Reader& first, const Reader& second, const DiffOptions& options,
           const DiffVisitor& visit)
        : readers_{&first, &second},
          query_(options.query),
          visit_(visit),
          by_id_(first.schema().key() != nullptr && second.schema().key() != nullptr),
          comparison_(first, second, options, by_id_),
          set_aside_(empty_piles()),
          unmatched_(empty_piles()) {
        query_.order = by_id_ ? Order::key : Order::batch;
        query_.empty_histories = false;
        query_.memory_bytes = std::max(query_.memory_bytes / 3, least_memory);
    }

    Diff run() {
        // Each record counts once as it is loaded, which a sort may do early, and once as it is
        // paired.
        Task task(2 * (read::records_to_read(*readers_[0], query_) +
                       read::records_to_read(*readers_[1], query_)),
                  Task::Units::records_loaded);
        pair_by_identity(task);
        pair_by_content();
        report_unmatched();
        result_.schema = comparison_.schema_difference();
        result_.columns = comparison_.differing_columns();
        for (const std::size_t side : sides) {
            result_.histories[side] =
                read::finished_histories(read::TableSource::of(*readers_[side]), query_);
        }
        return result_;
    }

private:
    using Streams = std::array<HistoryStream, 2>;

    [[nodiscard]] std::array<Pile, 2> empty_piles() const {
        return {Pile(readers_[0]->schema().record_bytes()),
                Pile(readers_[1]->schema().record_bytes())};
    }

    void pair_by_identity(Task& task) {
        const bool by_record = !readers_[0]->grouping_known() || !readers_[1]->grouping_known();
        Streams streams{HistoryStream(*readers_[0], query_, by_record, &task),
                        HistoryStream(*readers_[1], query_, by_record, &task)};
        while (step(streams, identity)) {
            // The heads have one identity.
            if (comparison_.agree(streams[0].head()->records, streams[1].head()->records)) {
                ++result_.equal;
                streams[0].advance();
                streams[1].advance();
            } else {
                settle_identity(streams);
            }
        }
        result_.records = {streams[0].rows(), streams[1].rows()};
    }

    /// Takes all that is left of the heads' identity. The heads differ.
    void settle_identity(Streams& streams) {
        const std::array saved{SavedHistory(*streams[0].head()), SavedHistory(*streams[1].head())};
        const auto continues = [&](std::size_t side) {
            const History* const head = streams[side].head();
            return head != nullptr && identity(head->place) == identity(saved[0].place);
        };
        streams[0].advance();
        streams[1].advance();
        if (!continues(0) && !continues(1)) {
            report({saved[0].view(), saved[1].view()});
            return;
        }
        for (const std::size_t side : sides) {
            set_aside(side, saved[side].view());
        }
        while (continues(0) || continues(1)) {
            const bool equal =
                continues(0) && continues(1) &&
                comparison_.agree(streams[0].head()->records, streams[1].head()->records);
            result_.equal += equal ? 1 : 0;
            for (const std::size_t side : sides) {
                if (continues(side)) {
                    if (!equal) {
                        set_aside(side, *streams[side].head());
                    }
                    streams[side].advance();
                }
            }
        }
    }

    void set_aside(std::size_t side, const History& history) {
        const std::uint64_t seed = history.place.batch * 0x9e3779b97f4a7c15 + history.place.id;
        set_aside_[side].add(comparison_.signature(side, history.records, seed), history);
    }

    void pair_by_content() {
        for (Pile& pile : set_aside_) {
            pile.sort(query_.memory_bytes);
        }
        std::array<Candidates, 2> waiting;
        const auto next_signature = [&](std::size_t side) {
            return set_aside_[side].head() != nullptr ? set_aside_[side].number() : UINT64_MAX / 2;
        };
        while (set_aside_[0].head() != nullptr || set_aside_[1].head() != nullptr) {
            // Taking turns while the heads are close keeps a run of equal histories from queueing.
            const auto [low, high] = std::minmax({next_signature(0), next_signature(1)});
            const bool second = high - low <= slack
                                    ? waiting[1].entries.size() < waiting[0].entries.size()
                                    : next_signature(1) == low;
            const std::size_t side = second ? 1 : 0;
            match_or_wait(side, waiting[side], waiting[1 - side]);
            set_aside_[side].advance();
            for (const std::size_t each : sides) {
                give_up_before(next_signature(1 - each), each, waiting[each]);
            }
        }
    }

    void match_or_wait(std::size_t side, Candidates& own, Candidates& others) {
        const History& history = *set_aside_[side].head();
        const auto partner =
            std::find_if(others.entries.begin(), others.entries.end(), [&](const auto& other) {
                const History candidate = other.history.view();
                return identity(candidate.place) == identity(history.place) &&
                       (side == 0 ? comparison_.agree(history.records, candidate.records)
                                  : comparison_.agree(candidate.records, history.records));
            });
        if (partner != others.entries.end()) {
            ++result_.equal;
            others.remove(partner);
        } else {
            own.entries.push_back({set_aside_[side].number(), SavedHistory(history)});
            own.bytes += history.records.size();
        }
    }

    /// Drops the candidates that nothing from `signature` on can match, or that do not fit.
    void give_up_before(std::uint64_t signature, std::size_t side, Candidates& waiting) {
        auto& entries = waiting.entries;
        while (!entries.empty() &&
               (entries.front().signature + slack < signature || entries.size() > most_candidates ||
                (entries.size() > 1 && waiting.bytes > query_.memory_bytes / 4))) {
            const SavedHistory& oldest = entries.front().history;
            unmatched_[side].add(oldest.place.row, oldest.view());
            waiting.remove(entries.begin());
        }
    }

    /// Without IDs, only the same row suggests that two histories were meant to be one.
    void report_unmatched() {
        for (Pile& pile : unmatched_) {
            pile.sort(query_.memory_bytes);
        }
        const auto label = [this](const Place& place) {
            return std::pair(place.batch, by_id_ ? place.id : place.row);
        };
        while (step(unmatched_, label)) {
            const std::array pair{*unmatched_[0].head(), *unmatched_[1].head()};
            if (comparison_.agree(pair[0].records, pair[1].records)) {
                ++result_.equal;
            } else {
                report(pair);
            }
            unmatched_[0].advance();
            unmatched_[1].advance();
        }
    }

    /// Reports the histories whose label is on one side only, until the heads have the same
    /// one. Returns false at the end.
    template <class Stream, class Label>
    bool step(std::array<Stream, 2>& streams, const Label& label) {
        for (;;) {
            const History* const first = streams[0].head();
            const History* const second = streams[1].head();
            if (first != nullptr &&
                (second == nullptr || label(first->place) < label(second->place))) {
                report({*first, {}});
                streams[0].advance();
            } else if (second != nullptr &&
                       (first == nullptr || label(second->place) < label(first->place))) {
                report({History{}, *second});
                streams[1].advance();
            } else {
                return first != nullptr;
            }
        }
    }

    /// One of the two may have no records.
    void report(const std::array<History, 2>& pair) {
        const std::size_t side = pair[0].records.empty() ? 1 : 0;
        ++(pair[1 - side].records.empty() ? result_.only_in[side] : result_.changed);
        const Place& place = pair[side].place;
        difference_.batch = place.batch;
        difference_.id = by_id_ ? std::optional(place.id) : std::nullopt;
        difference_.row = by_id_ ? 0 : place.row;
        comparison_.describe(pair[0].records, pair[1].records, difference_);
        if (visit_) {
            visit_(difference_);
        }
    }

    std::array<const Reader*, 2> readers_;
    Query query_;
    const DiffVisitor& visit_;
    bool by_id_;
    Comparison comparison_;
    std::array<Pile, 2> set_aside_;
    std::array<Pile, 2> unmatched_;
    HistoryDifference difference_;
    Diff result_;
};

Diff diff_tables(const Reader& first, const Reader& second, DiffOptions options,
                 const DiffVisitor& visit) {
    const TableSchemas ours = first.tables();
    const TableSchemas theirs = second.tables();
    Diff all{.schema = tables_difference(ours, theirs)};
    for (const TableSchema& table : ours) {
        const std::string& name = table.name;
        if (std::ranges::count(theirs, name, &TableSchema::name) != 0) {
            const DiffVisitor visit_named = [&](HistoryDifference difference) {
                difference.table = name;
                if (visit) {
                    visit(difference);
                }
            };
            Diff one = Differ(first.table(name), second.table(name), options, visit_named).run();
            for (const std::size_t side : sides) {
                all.records[side] += one.records[side];
                all.only_in[side] += one.only_in[side];
            }
            all.equal += one.equal;
            all.changed += one.changed;
            for (ColumnDifference& column : one.columns) {
                column.name.insert(0, name + ".");
                all.columns.push_back(std::move(column));
            }
        }
        options.query.where.clear();
    }
    all.histories = {read::finished_histories(read::TableSource::of(first), options.query),
                     read::finished_histories(read::TableSource::of(second), options.query)};
    return all;
}

}  // namespace

Diff diff(const Reader& first, const Reader& second, const DiffOptions& options,
          const DiffVisitor& visit) {
    if (!(options.rtol >= 0 && options.rtol < 1)) {
        raise(ErrorCode::invalid_argument, "rtol must be at least 0 and below 1");
    }
    if (options.query.share.count != 1 || options.query.skip != 0 || options.query.limit) {
        raise(ErrorCode::invalid_argument,
              "a diff takes no share, skip or limit, since those depend on how each log was "
              "written; select by history, batch or filter");
    }
    if (options.fields.empty() && first.tables().size() + second.tables().size() > 2) {
        return diff_tables(first, second, options, visit);
    }
    return Differ(first, second, options, visit).run();
}

}  // namespace hlog
