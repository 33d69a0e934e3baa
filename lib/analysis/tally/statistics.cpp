#include <hlog/statistics.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>

#include "analysis/tally/scores.hpp"
#include "model/element.hpp"
#include "model/message.hpp"
#include "read/query/counts.hpp"
#include "read/query/pass.hpp"
#include "read/query/records_to_read.hpp"

namespace hlog {

namespace {

using namespace analysis;

/// The alternative of `Value` that holds a `T`.
template <class T>
using Wide =
    std::conditional_t<std::is_floating_point_v<T>, double,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

template <class T>
Bounds no_bounds() {
    using Numbers = std::numeric_limits<T>;
    return Numbers::has_infinity ? Bounds{Numbers::infinity(), -Numbers::infinity()}
                                 : Bounds{Numbers::max(), Numbers::min()};
}

/// Calls `visit(i, value)` with the value in `column` of each of the pass's records.
template <class T, class Visit>
void for_each_value(const read::Pass& pass, std::size_t stride, const Column& column, Visit visit) {
    const std::byte* const first = pass.records().data() + column.offset;
    const std::span picked = pass.picked();
    for (std::size_t i = 0, count = picked.empty() ? pass.size() : 0; i < count; ++i) {
        visit(i, load<T>(first + i * stride));
    }
    for (std::size_t i = 0; i < picked.size(); ++i) {
        visit(i, load<T>(first + picked[i] * stride));
    }
}

/// The records that a pass has come to, and one thread's room for working on them.
struct PassRecords {
    read::Pass& pass;
    std::size_t stride;
    std::span<const std::uint32_t> owners{};
    std::vector<double> weights{};  ///< Empty if there are none.
    bool weights_are_tame = true;
    std::vector<double> values{};

    void gather(const Column& column, std::vector<double>& out) const {
        out.resize(pass.size());
        with_number_type(column.field->type, [&]<class T>(T /*zero*/) {
            for_each_value<T>(pass, stride, column, [to = out.data()](std::size_t i, T value) {
                to[i] = static_cast<double>(value);
            });
        });
    }
};

class ColumnAccumulator {
public:
    ColumnAccumulator(const Column& column, bool weighted)
        : result_{.column = column, .bounds = {}}, weighted_(weighted) {
        with_number_type(column.field->type,
                         [&]<class T>(T /*zero*/) { result_.bounds = no_bounds<Wide<T>>(); });
    }

    void add(PassRecords& records) {
        with_number_type(result_.column.field->type, [&]<class T>(T /*zero*/) {
            if (!this->add_in_doubles<Wide<T>>(records)) {
                this->add_one_by_one<T>(records);
            }
        });
    }

    void add(const ColumnAccumulator& other) {
        widen(other.result_.bounds);
        result_.nans += other.result_.nans;
        result_.infinities += other.result_.infinities;
        scores_.add(other.scores_);
        values_.add(other.values_);
    }

    ColumnStatistics finish(std::optional<std::uint64_t> histories, bool grouping_known) {
        const Moments moments = scores_.moments();
        result_.tally = moments.tally(histories, grouping_known);
        if (values_.weight != 0) {
            result_.mean = static_cast<double>(moments.sum / values_.weight);
            const Real variance = values_.squares() / values_.weight;
            if (variance >= 0) {
                result_.deviation = static_cast<double>(std::sqrt(variance));
            }
        }
        return result_;
    }

private:
    void widen(const Bounds& bounds) {
        result_.bounds = {std::min(result_.bounds.min, bounds.min),
                          std::max(result_.bounds.max, bounds.max)};
    }

    /// Returns false, having added nothing, if doubles will not do for these records.
    template <class T>
    bool add_in_doubles(PassRecords& records) {
        std::vector<double>& values = records.values;
        records.gather(result_.column, values);
        const Survey found = survey(values, weighted_ ? records.weights : std::span<double>());
        const bool exact = !std::is_integral_v<T> || std::max(-found.min, found.max) < 0x1p53;
        if (!found.is_tame() || !exact || (weighted_ && !records.weights_are_tame)) {
            return false;
        }
        widen({static_cast<T>(found.min), static_cast<T>(found.max)});
        values_.add(found.spread);
        if (weighted_) {
            std::ranges::transform(values, records.weights, values.begin(), std::multiplies());
        }
        scores_.add(values, weighted_ ? survey(values) : found, records.owners);
        return true;
    }

    template <class T>
    void add_one_by_one(const PassRecords& records) {
        auto min = std::get<Wide<T>>(result_.bounds.min);
        auto max = std::get<Wide<T>>(result_.bounds.max);
        for_each_value<T>(records.pass, records.stride, result_.column, [&](std::size_t i, T held) {
            const auto value = static_cast<Wide<T>>(+held);
            const Real weight = weighted_ ? records.weights[i] : 1;
            min = std::min(min, value);  // Keeps `min` if `value` is a NaN.
            max = std::max(max, value);
            if (!std::isfinite(value)) {
                ++(std::isnan(value) ? result_.nans : result_.infinities);
            } else if (std::isfinite(weight)) {
                scores_.add(weight * value);
                values_.add(value, weight);
            }
            if (i + 1 == records.owners.size() || records.owners[i + 1] != records.owners[i]) {
                scores_.end_history();
            }
        });
        result_.bounds = {min, max};
    }

    ColumnStatistics result_;
    bool weighted_;
    Scores scores_;
    Spread values_;
};

/// One thread's sums.
struct Totals {
    std::vector<ColumnAccumulator> columns{};  ///< The weight, if there is one, comes last.
    Scores ones{};                             ///< Stands in for it.
    std::uint64_t records = 0;

    void add(PassRecords& found, const std::optional<Column>& weight) {
        const std::size_t count = found.pass.size();
        records += count;
        found.owners = found.pass.owners();
        if (weight) {
            found.gather(*weight, found.weights);
            found.weights_are_tame = survey(found.weights).is_tame();
        } else {
            const auto all = static_cast<Real>(count);
            found.values.assign(count, 1);
            ones.add(found.values, {1, 1, {all}, {1, all, 0, 0, true}}, found.owners);
        }
        for (ColumnAccumulator& column : columns) {
            column.add(found);
            Task::poll();
        }
    }

    void add(const Totals& other) {
        records += other.records;
        ones.add(other.ones);
        for (std::size_t i = 0; i < columns.size(); ++i) {
            columns[i].add(other.columns[i]);
        }
    }
};

}  // namespace

Statistics statistics(const Reader& reader, std::span<const Column> columns,
                      const std::optional<Column>& weight, const Query& query,
                      std::size_t threads) {
    std::vector<Column> wanted(columns.begin(), columns.end());
    if (weight) {
        wanted.push_back(*weight);
    }
    Totals all;
    for (const Column& column : wanted) {
        require_numeric(reader, column);
        all.columns.emplace_back(column, weight && weight->offset != column.offset);
    }
    Query finding_repeats = query;
    finding_repeats.find_repeats = true;
    const Task task(read::records_to_read(reader, query), Task::Units::records_loaded);
    const auto source = read::TableSource::of(reader).pinned();
    Statistics result;
    with_context(reader.path(), [&] {
        std::vector<Totals> parts(read::threads_for_pass(source, query, threads));
        const auto work = [&](std::size_t thread, read::Pass& pass) {
            Totals part = all;
            PassRecords records{pass, reader.schema().record_bytes()};
            pass.want({}, wanted);
            while (pass.next()) {
                part.add(records, weight);
            }
            parts[thread] = std::move(part);
        };
        result.sample.batch_with_repeats = read::run_passes(
            source, finding_repeats, read::filter::Each::record, parts.size(), work);
        for (const Totals& part : parts) {
            all.add(part);
        }
    });

    Sample& sample = result.sample;
    sample.records = all.records;
    sample.histories = read::finished_histories(source, query);
    for (ColumnAccumulator& column : all.columns) {
        result.columns.push_back(column.finish(sample.histories, reader.grouping_known()));
    }
    sample.weight = weight ? result.columns.back().tally
                           : all.ones.moments().tally(sample.histories, reader.grouping_known());
    result.columns.resize(columns.size());
    return result;
}

}  // namespace hlog
