#include "analysis/join.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "analysis/copy.hpp"
#include "analysis/history_stream.hpp"
#include "analysis/lineage.hpp"
#include "model/message.hpp"
#include "model/precision.hpp"

namespace hlog::analysis {
namespace {

class Joiner {
public:
    Joiner(const JoinInput& input, Sink& sink, std::size_t memory_bytes)
        : sink_(sink), gathered_(input.parts.size()), rows_(input.parts.size()) {
        const Reader& first = input.parts.front();
        const bool keyed = first.schema().key() != nullptr;
        const Query query{
            .order = keyed ? Order::key : Order::batch,
            .memory_bytes = std::max<std::size_t>(memory_bytes / input.parts.size(), 1 << 20)};
        for (const Reader& part : input.parts) {
            streams_.emplace_back(part, query, !keyed);
        }
        counts_stated_ = first.count().histories.has_value();
        first.blocks([&](const BlockInfo& block) {
            left_[block.batch] += block.histories - (keyed ? 0 : block.records);
        });
    }

    void join_by_key() {
        using Identity = std::pair<std::uint64_t, std::uint64_t>;
        const auto identity_of = [](const HistoryStream& stream) {
            const History* const head = stream.head();
            return head == nullptr ? std::nullopt
                                   : std::optional<Identity>({head->place.batch, head->place.id});
        };
        for (;;) {
            std::optional<Identity> least;
            for (const HistoryStream& stream : streams_) {
                const auto own = identity_of(stream);
                least = own && (!least || own < least) ? own : least;
            }
            if (!least) {
                return;
            }
            for (std::size_t table = 0; table < streams_.size(); ++table) {
                if (identity_of(streams_[table]) == least) {
                    take(table);
                }
            }
            pass_on(least->first, least->second);
        }
    }

    void join_by_lengths(const Reader& lengths) {
        const auto require_fit = [](bool fits) {
            if (!fits) {
                raise(ErrorCode::mismatch, "the lengths of its histories do not fit its tables");
            }
        };
        require_fit(lengths.schema().record_bytes() == streams_.size() * sizeof(std::uint32_t));
        for (HistoryStream all(lengths, {.order = Order::batch}, true); all.head() != nullptr;
             all.advance()) {
            const History& history = *all.head();
            for (std::size_t table = 0; table < streams_.size(); ++table) {
                for (auto left =
                         load<std::uint32_t>(&history.records[table * sizeof(std::uint32_t)]);
                     left != 0; --left) {
                    const History* const row = streams_[table].head();
                    require_fit(row != nullptr && row->place.batch == history.place.batch);
                    take(table);
                }
            }
            pass_on(history.place.batch, std::nullopt);
        }
        require_fit(std::ranges::all_of(
            streams_, [](const HistoryStream& stream) { return stream.head() == nullptr; }));
    }

    /// Counts the histories without a row in the batches up to `last`.
    void make_up(std::uint64_t last) {
        for (auto at = left_.begin(); at != left_.end() && at->first <= last;
             at = left_.erase(at)) {
            sink_.append_unnamed(at->first, counts_stated_ ? at->second : 0);
        }
    }

private:
    void take(std::size_t table) {
        const std::span records = streams_[table].head()->records;
        gathered_[table].insert(gathered_[table].end(), records.begin(), records.end());
        streams_[table].advance();
    }

    void pass_on(std::uint64_t batch, std::optional<std::uint64_t> id) {
        if (batch != 0) {
            make_up(batch - 1);
        }
        if (counts_stated_ && left_[batch]-- == 0) {
            raise(ErrorCode::invalid_argument, "its tables hold more histories in batch ", batch,
                  " than are stated; check the key and the count");
        }
        rows_.assign(gathered_.begin(), gathered_.end());
        sink_.append(batch, id, rows_);
        for (Bytes& records : gathered_) {
            records.clear();
        }
    }

    Sink& sink_;
    std::deque<HistoryStream> streams_;
    std::vector<Bytes> gathered_;
    std::vector<std::span<const std::byte>> rows_;
    bool counts_stated_ = false;
    std::map<std::uint64_t, std::uint64_t> left_;  ///< Of each batch's N.
};

}  // namespace

Counts join(const JoinInput& input, const std::filesystem::path& path, Options options,
            std::size_t memory_bytes) {
    TableSchemas tables;
    for (std::size_t table = 0; table < input.parts.size(); ++table) {
        tables.push_back({input.names[table], input.parts[table].schema()});
    }
    for (std::size_t table = 0; table < tables.size(); ++table) {
        add_table_precision(tables, table, input.parts[table].precision(),
                            options.source_precision);
    }
    options.attributes = input.parts.front().attributes();
    options.histories_known = input.parts.front().count().histories.has_value();
    Attributes lineage;
    lineage.insert(options.attributes.extract(lineage_attribute));

    Sink sink(path, tables, options);
    Joiner joiner(input, sink, sorting_share(memory_bytes));
    input.lengths ? joiner.join_by_lengths(*input.lengths) : joiner.join_by_key();
    joiner.make_up(UINT64_MAX);
    sink.close(lineage);
    return count_all_tables(Reader(path));
}

}  // namespace hlog::analysis
