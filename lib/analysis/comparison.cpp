#include "analysis/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <unordered_map>
#include <unordered_set>

#include <xxhash.h>

#include "analysis/tally/scores.hpp"
#include "model/message.hpp"

namespace hlog::analysis {

namespace {

std::vector<Column> chosen_columns(const Reader& reader, const std::vector<std::string>& fields) {
    if (fields.empty()) {
        return reader.schema().columns();
    }
    std::vector<Column> chosen;
    std::unordered_set<std::size_t> offsets;
    try {
        for (const std::string& field : fields) {
            for (Column& column : reader.schema().columns(field)) {
                if (offsets.insert(column.offset).second) {
                    chosen.push_back(std::move(column));
                }
            }
        }
    } catch (const Error& error) {
        raise(error.code(), reader.path() + ": " + error.what());
    }
    return chosen;
}

/// As `Schema::difference`, for some columns only.
std::optional<std::string> first_difference(const std::vector<Column>& first,
                                            const std::vector<Column>& second) {
    const auto alone = [](const Column& column) {
        Field field = *column.field;
        field.shape.clear();
        field.offset = 0;
        return Schema({std::move(field)});
    };
    for (std::size_t at = 0; at < std::max(first.size(), second.size()); ++at) {
        if (at >= std::min(first.size(), second.size()) || first[at].name != second[at].name) {
            return "the chosen fields' columns differ from '" +
                   (at < first.size() ? first : second)[at].name + "' on";
        }
        if (at > 0 && first[at].field == first[at - 1].field) {
            continue;
        }
        if (auto difference = alone(first[at]).difference(alone(second[at]))) {
            return difference;
        }
    }
    return std::nullopt;
}

std::optional<Real> number_in(const Value& value) {
    if (const auto* real = std::get_if<double>(&value)) {
        return *real;
    }
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        return *integer;
    }
    if (const auto* natural = std::get_if<std::uint64_t>(&value)) {
        return *natural;
    }
    return std::nullopt;
}

/// Absent unless both are finite numbers.
std::optional<double> relative_difference(std::optional<Real> a, std::optional<Real> b) {
    if (!a || !b || !std::isfinite(*a) || !std::isfinite(*b)) {
        return std::nullopt;
    }
    const Real larger = std::max(std::abs(*a), std::abs(*b));
    return larger == 0 ? 0 : static_cast<double>(std::abs(*a - *b) / larger);
}

template <class T>
std::uint64_t mixed(std::uint64_t hash, T value) {
    return XXH3_64bits_withSeed(&value, sizeof value, hash);
}

}  // namespace

Comparison::Comparison(const Reader& first, const Reader& second, const DiffOptions& options,
                       bool by_id)
    : rtol_(options.rtol),
      record_bytes_{first.schema().record_bytes(), second.schema().record_bytes()},
      schema_(first.schema().difference(second.schema())),
      same_layout_(!schema_) {
    const std::vector<Column> ours = chosen_columns(first, options.fields);
    const std::vector<Column> theirs = chosen_columns(second, options.fields);
    if (schema_ && !options.fields.empty()) {
        schema_ = first_difference(ours, theirs);
    }
    if (!schema_ && first.grouping_known() != second.grouping_known()) {
        schema_ = "only one log says which records belong to one history";
    }
    std::unordered_map<std::string_view, const Column*> by_name;
    for (const Column& column : theirs) {
        by_name.emplace(column.name, &column);
    }
    for (const Column& column : ours) {
        const auto found = by_name.find(column.name);
        if (found == by_name.end() || (by_id && column.field->key && found->second->field->key)) {
            continue;
        }
        const bool floats = is_float(column.field->type) || is_float(found->second->field->type);
        pairs_.push_back({.columns = {column, *found->second},
                          .tolerant = floats && rtol_ > 0,
                          .total = {.name = column.name}});
    }
}

bool Comparison::agree(const Pair& pair, const Value& first, const Value& second) const {
    const std::optional<Real> a = number_in(first);
    const std::optional<Real> b = number_in(second);
    if (!a || !b) {
        return first == second;
    }
    if (std::isnan(*a) || std::isnan(*b)) {
        return std::isnan(*a) && std::isnan(*b);
    }
    if (*a == *b) {
        return pair.tolerant || std::signbit(*a) == std::signbit(*b);
    }
    return pair.tolerant && relative_difference(a, b).value_or(INFINITY) <= rtol_;
}

bool Comparison::agree(Records first, Records second) const {
    const std::size_t count = first.size() / record_bytes_[0];
    if (second.size() != count * record_bytes_[1]) {
        return false;
    }
    if (same_layout_ && std::memcmp(first.data(), second.data(), first.size()) == 0) {
        return true;
    }
    for (std::size_t record = 0; record < count; ++record) {
        for (const Pair& pair : pairs_) {
            if (!agree(pair, pair.columns[0].value(&first[record * record_bytes_[0]]),
                       pair.columns[1].value(&second[record * record_bytes_[1]]))) {
                return false;
            }
        }
    }
    return true;
}

void Comparison::describe(Records first, Records second, HistoryDifference& difference) {
    ++described_;
    difference.records = {first.size() / record_bytes_[0], second.size() / record_bytes_[1]};
    difference.values.clear();
    const std::size_t shared = std::min(difference.records[0], difference.records[1]);
    for (std::size_t record = 0; record < shared; ++record) {
        for (Pair& pair : pairs_) {
            const Value a = pair.columns[0].value(&first[record * record_bytes_[0]]);
            const Value b = pair.columns[1].value(&second[record * record_bytes_[1]]);
            if (agree(pair, a, b)) {
                continue;
            }
            ++pair.total.values;
            pair.total.largest_relative = std::max(pair.total.largest_relative,
                                                   relative_difference(number_in(a), number_in(b)));
            if (pair.last_described != described_) {
                pair.last_described = described_;
                difference.values.push_back({record, {&pair.columns[0], &pair.columns[1]}, {a, b}});
            }
        }
    }
}

std::vector<ColumnDifference> Comparison::differing_columns() const {
    std::vector<ColumnDifference> differing;
    for (const Pair& pair : pairs_) {
        if (pair.total.values > 0) {
            differing.push_back(pair.total);
        }
    }
    return differing;
}

// What must be equal is hashed. Floats that agree have one sign, and logarithms no further apart
// than -log(1 - rtol); so has any weighted mean of their logarithms, which is added to the hash
// in quarters of that distance.
std::uint64_t Comparison::signature(std::size_t side, Records records, std::uint64_t seed) const {
    std::uint64_t hash = mixed(seed, records.size() / record_bytes_[side]);
    Sum logarithms;
    double weights = 0;
    for (std::size_t at = 0; at < records.size(); at += record_bytes_[side]) {
        for (const Pair& pair : pairs_) {
            const Value value = pair.columns[side].value(&records[at]);
            const std::optional<Real> number = number_in(value);
            if (!number) {
                const auto text = std::get<std::string_view>(value);
                hash = XXH3_64bits_withSeed(text.data(), text.size(), hash);
            } else if (!std::isfinite(*number)) {
                hash = mixed(hash, std::isnan(*number) ? 'n' : *number > 0 ? '+' : '-');
            } else if (!pair.tolerant || *number == 0) {
                // Two doubles hold any 64-bit integer. Adding 0 turns -0.0 into 0.0.
                const auto high = static_cast<double>(*number);
                hash = mixed(hash, std::array{high + 0.0, static_cast<double>(*number - high)});
            } else {
                hash = mixed(hash, *number > 0);
                const auto weight = static_cast<double>(hash % 1024 + 1);
                logarithms.add(weight * std::log(std::abs(static_cast<double>(*number))));
                weights += weight;
            }
        }
    }
    // Rounding moves a logarithm by far less than 1e-12, and none is beyond 1000 either way.
    const double quarter = (1e-12 - std::log1p(-rtol_)) / 4;
    const double mean = weights == 0 ? 0 : static_cast<double>(logarithms.value()) / weights;
    return (hash >> 2) + static_cast<std::uint64_t>((mean + 1000) / quarter);
}

}  // namespace hlog::analysis
