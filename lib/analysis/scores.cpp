#include "analysis/scores.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/message.hpp"

namespace hlog::analysis {

namespace {

Query finding_repeats(Query query) {
    query.find_repeats = true;
    return query;
}

std::vector<Column> with_weight(const Reader& reader, std::span<const Column> columns,
                                const std::optional<Column>& weight) {
    std::vector<Column> all(columns.begin(), columns.end());
    if (weight) {
        require_numeric(reader, *weight);
        all.push_back(*weight);
    }
    return all;
}

}  // namespace

Query without_needless_order(Query query) {
    if (query.skip == 0 && !query.limit) {
        query.order = Order::stored;
    }
    return query;
}

Tally Scores::tally(std::optional<std::uint64_t> histories, bool grouping_known) const {
    Tally tally{.records = records_, .sum = static_cast<double>(sum())};
    const Real all = histories.value_or(0);
    if (all > 0) {
        tally.per_history = static_cast<double>(sum() / all);
    }
    if (all > 1 && grouping_known) {
        // The histories that scored and those that did not are two groups, with a gap between
        // their means.
        const Real scored = histories_.weight();
        Real squares = 0;
        if (scored > 0) {
            squares = histories_.squares() + sum() * sum() / scored * ((all - scored) / all);
        }
        tally.standard_error =
            static_cast<double>(std::sqrt(std::max<Real>(squares, 0) / all / (all - 1)));
    }
    return tally;
}

void require_numeric(const Reader& reader, const Column& column) {
    const auto refuse = [&](const std::string& why) {
        raise(ErrorCode::invalid_argument, reader.path() + ": column '" + column.name + "' " + why);
    };
    if (column.field == nullptr ||
        column.offset + column.field->size > reader.schema().record_bytes()) {
        refuse("is not of this log; take it from the reader's schema");
    }
    if (column.field->type == Type::text) {
        refuse("is text; choose one that holds numbers");
    }
}

void gather(const Chunk& chunk, const Column& column, std::vector<double>& values) {
    values.resize(chunk.records);
    const std::size_t stride = chunk.data.size() / std::max<std::size_t>(chunk.records, 1);
    with_number_type(column.field->type, [&]<class T>(T /*zero*/) {
        for (std::size_t row = 0; row < values.size(); ++row) {
            values[row] = static_cast<double>(load<T>(&chunk.data[row * stride + column.offset]));
        }
    });
}

WeightedScan::WeightedScan(const Reader& reader, std::span<const Column> columns,
                           std::optional<Column> weight, Query query)
    : reader_(reader),
      weight_(std::move(weight)),
      query_(without_needless_order(std::move(query))),
      scan_(reader.scan(finding_repeats(query_), with_weight(reader, columns, weight_))) {}

const Chunk* WeightedScan::next() {
    const Chunk* chunk = scan_.next();
    while (chunk != nullptr && chunk->records == 0) {
        chunk = scan_.next();
    }
    if (chunk == nullptr) {
        sample_.histories = finished_histories(reader_, query_);
        sample_.weight = tally(weight_scores_);
        sample_.batch_with_repeats = scan_.batch_with_repeats();
        return nullptr;
    }
    if (weight_) {
        gather(*chunk, *weight_, weights_);
    } else {
        weights_.resize(chunk->records, 1);
    }
    sample_.records += chunk->records;
    for_each_row(
        *chunk,
        [&](std::size_t row) {
            if (std::isfinite(weights_[row])) {
                weight_scores_.add(weights_[row]);
            }
        },
        [&] { weight_scores_.end_history(); });
    return chunk;
}

Tally WeightedScan::tally(const Scores& scores) const {
    return scores.tally(sample_.histories, reader_.grouping_known());
}

std::optional<std::uint64_t> finished_histories(const Reader& reader, Query query) {
    if (query.skip > 0 || query.limit) {
        return std::nullopt;
    }
    query.where.clear();
    return reader.count(query).histories;
}

}  // namespace hlog::analysis
