#include <hlog/statistics.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "analysis/scores.hpp"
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

class ColumnAccumulator {
public:
    ColumnAccumulator(const Column& column, bool weighted)
        : result_{.column = column, .bounds = {}}, weighted_(weighted) {
        with_number_type(column.field->type,
                         [&]<class T>(T /*zero*/) { result_.bounds = no_bounds<Wide<T>>(); });
    }

    void add(const Chunk& chunk, std::span<const double> weights) {
        with_number_type(result_.column.field->type,
                         [&]<class T>(T /*zero*/) { this->add_as<T>(chunk, weights); });
    }

    ColumnStatistics finish(const WeightedScan& scan) {
        result_.tally = scan.tally(scores_);
        if (values_.weight() != 0) {
            result_.mean = static_cast<double>(scores_.sum() / values_.weight());
            const Real variance = values_.squares() / values_.weight();
            if (variance >= 0) {
                result_.deviation = static_cast<double>(std::sqrt(variance));
            }
        }
        return result_;
    }

private:
    template <class T>
    void add_as(const Chunk& chunk, std::span<const double> weights) {
        const std::size_t stride = chunk.data.size() / chunk.records;
        const std::byte* const first = chunk.data.data() + result_.column.offset;
        auto min = std::get<Wide<T>>(result_.bounds.min);
        auto max = std::get<Wide<T>>(result_.bounds.max);
        const auto add_record = [&](std::size_t row) {
            const auto value = static_cast<Wide<T>>(+load<T>(first + row * stride));
            min = std::min(min, value);  // Keeps `min` if `value` is a NaN.
            max = std::max(max, value);
            if (!std::isfinite(value)) {
                ++(std::isnan(value) ? result_.nans : result_.infinities);
            } else if (std::isfinite(weights[row])) {
                const Real weight = weighted_ ? weights[row] : 1;
                scores_.add(weight * value);
                values_.add(value, weight);
            }
        };
        for_each_row(chunk, add_record, [&] { scores_.end_history(); });
        result_.bounds = {min, max};
    }

    ColumnStatistics result_;
    bool weighted_;
    Scores scores_;
    Spread values_;
};

}  // namespace

Statistics statistics(const Reader& reader, std::span<const Column> columns,
                      const std::optional<Column>& weight, const Query& query) {
    std::vector<ColumnAccumulator> accumulators;
    accumulators.reserve(columns.size());
    for (const Column& column : columns) {
        require_numeric(reader, column);
        accumulators.emplace_back(column, weight && weight->offset != column.offset);
    }
    WeightedScan scan(reader, columns, weight, query);
    const Task task(read::records_to_read(reader, query), Task::Units::records_loaded);
    while (const Chunk* chunk = scan.next()) {
        for (ColumnAccumulator& accumulator : accumulators) {
            accumulator.add(*chunk, scan.weights());
            Task::poll();
        }
    }
    Statistics result{.sample = scan.sample()};
    for (ColumnAccumulator& accumulator : accumulators) {
        result.columns.push_back(accumulator.finish(scan));
    }
    return result;
}

}  // namespace hlog
