#include "hlogdump/json.hpp"

#include <cmath>
#include <type_traits>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/text.hpp"
#include "hlogdump/labels.hpp"
#include "hlogdump/sizes.hpp"

namespace hlog::dump {

namespace {

using Json = nlohmann::json;
using tool::Cell;
using tool::cell_of;

std::string utf8(std::string_view text) {
    std::string valid;
    while (!text.empty()) {
        const tool::Character character = tool::first_character(text);
        if (character.valid) {
            valid += text.substr(0, character.bytes);
        } else {
            tool::append_hex_escapes(valid, text.substr(0, 1));
        }
        text.remove_prefix(character.bytes);
    }
    return valid;
}

Json json_of(const Cell& cell) {
    return std::visit(
        []<class T>(T value) -> Json {
            if constexpr (std::is_same_v<T, std::monostate>) {
                return nullptr;
            } else if constexpr (std::is_same_v<T, std::string_view>) {
                return utf8(value);
            } else if (std::isfinite(value)) {
                return value;
            } else {
                return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
            }
        },
        cell);
}

Json object(std::initializer_list<std::pair<const char*, Cell>> members) {
    Json json = Json::object();
    for (const auto& [name, cell] : members) {
        json[name] = json_of(cell);
    }
    return json;
}

template <class Items, class Convert>
Json array(const Items& items, Convert convert) {
    Json json = Json::array();
    for (const auto& item : items) {
        json.push_back(convert(item));
    }
    return json;
}

std::string document(const Json& json) {
    return json.dump(2, ' ', true) + '\n';
}

Json field_json(const Field& field) {
    Json json = object({{"name", field.name},
                        {"type", to_string(field.type)},
                        {"unit", field.unit},
                        {"key", field.key},
                        {"element_bytes", field.size}});
    json["shape"] = field.shape;
    for (const Enumerator& enumerator : field.enumerators) {
        json["enumerators"][utf8(enumerator.name)] =
            is_signed(field.type) ? Json(enumerator.value)
                                  : Json(static_cast<std::uint64_t>(enumerator.value));
    }
    if (!field.fields.empty()) {
        json["fields"] = array(field.fields, field_json);
    }
    return json;
}

Json attribute_json(const Attribute& attribute) {
    if (const auto numbers = array_in(attribute)) {
        const auto number_json = [](auto number) { return json_of(number); };
        return std::visit([&](const auto& all) { return array(all, number_json); }, *numbers);
    }
    return std::visit(
        []<class T>(const T& value) {
            if constexpr (std::is_same_v<T, Bytes>) {
                std::string hex;
                for (const std::byte byte : value) {
                    hex += fmt::format("{:02x}", std::to_integer<int>(byte));
                }
                return object({{"hex", hex}});
            } else {
                return json_of(value);
            }
        },
        attribute);
}

Json attributes_json(const Attributes& attributes) {
    Json json = Json::object();
    for (const auto& [name, value] : attributes) {
        json[utf8(name)] = attribute_json(value);
    }
    return json;
}

Json run_json(const RunInfo& run) {
    Json json = object({{"end", to_string(run.end)},
                        {"ranks", run.ranks},
                        {"threads", run.threads},
                        {"allocator", to_string(run.allocator)},
                        {"io", to_string(run.io)},
                        {"direct_refused", run.direct_refused},
                        {"started", utc_time(run.started)},
                        {"ended", run.ended == 0 ? Cell() : Cell(utc_time(run.ended))},
                        {"rollback_to_batch", cell_of(run.rollback_to_batch)},
                        {"torn_blocks", run.torn_blocks}});
    json["replaced"] = attributes_json(run.replaced);
    return json;
}

Json damage_json(const Damage& damage) {
    Json json = object({{"message", damage.message}, {"loses_data", damage.loses_data}});
    if (const auto& block = damage.block) {
        json["block"] = object({{"run", block->run},
                                {"rank", block->rank},
                                {"thread", block->thread},
                                {"batch", block->batch},
                                {"offset", block->offset},
                                {"records", block->records},
                                {"histories", block->histories},
                                {"first_id", block->ids ? Cell(block->ids->first) : Cell()},
                                {"last_id", block->ids ? Cell(block->ids->last) : Cell()}});
    }
    return json;
}

Json state_json(State state, const Counts& counts, const std::vector<Damage>& damage) {
    Json json = object({{"state", to_string(state)},
                        {"records", counts.records},
                        {"histories", cell_of(counts.histories)},
                        {"blocks", counts.blocks}});
    json["damage"] = array(damage, damage_json);
    return json;
}

Json bounds_json(const Bounds& bounds) {
    const auto [min, max] = cells_of(bounds);
    return object({{"min", min}, {"max", max}});
}

Json tally_json(const Tally& tally) {
    return object({{"records", tally.records},
                   {"sum", tally.sum},
                   {"per_history", cell_of(tally.per_history)},
                   {"standard_error", cell_of(tally.standard_error)}});
}

Json sample_json(const Sample& sample) {
    Json json = object({{"records", sample.records}, {"histories", cell_of(sample.histories)}});
    json["weight"] = tally_json(sample.weight);
    json["batch_with_repeats"] = json_of(cell_of(sample.batch_with_repeats));
    return json;
}

/// All but the bins.
Json binned_json(const Binned& result) {
    const BinnedTally& tally = result.tally;
    Json json = sample_json(tally.sample());
    json.update(
        object({{"file", result.reader.path()},
                {"counts_histories", tally.counts_histories()},
                {"errors", tally.errors() == ErrorsOver::batches ? "batches" : "histories"}}));
    json["outside"] = tally_json(tally.outside());
    json["shape"] = array(result.axes, [](const BinnedAxis& axis) { return axis.bins(); });
    json["axes"] = Json::array();
    for (std::size_t at = 0; at < result.axes.size(); ++at) {
        const BinnedAxis& axis = result.axes[at];
        Json entry = object({{"expression", axis.quantity.text}, {"unit", axis.quantity.unit}});
        entry["edges"] = array(axis.edges, json_of);
        entry["below"] = tally_json(tally.below(at));
        entry["above"] = tally_json(tally.above(at));
        entry["nans"] = tally_json(tally.nans(at));
        if (result.axes.size() == 1) {
            json.update(entry);
            json["column"] = axis.quantity.text;
        }
        json["axes"].push_back(std::move(entry));
    }
    return json;
}

}  // namespace

std::string to_json(const Cell& cell) {
    return json_of(cell).dump(-1, ' ', true);
}

std::string summary_json(const Reader& reader, const Query& query) {
    const Schema& schema = reader.schema();
    const Counts counts = reader.count(query);
    const std::vector<Bounds> bounds = reader.bounds();
    Json json = state_json(reader.state(), counts, reader.damage());
    json.update(object({{"file", reader.path()},
                        {"record_bytes", schema.record_bytes()},
                        {"key", schema.key() != nullptr ? Cell(schema.key()->name) : Cell()},
                        {"grouping_known", reader.grouping_known()},
                        {"compression", to_string(reader.compression())}}));
    if (reader.compression() != Compression::none) {
        json["stored_bytes"] = stored_bytes(reader, {.batch = query.batch, .rank = query.rank});
    }
    json["precision"] = Json::object();
    for (const auto& [name, bits] : reader.precision().bits) {
        json["precision"][utf8(name)] = bits;
    }
    json["runs"] = array(reader.runs(), run_json);
    json["fields"] = array(schema.fields(), field_json);
    json["tables"] = array(reader.tables(), [&](const TableSchema& table) {
        const Query ranges{.history = query.history, .batch = query.batch, .rank = query.rank};
        Json entry = object({{"name", table.name},
                             {"records", reader.table(table.name).count(ranges).records},
                             {"record_bytes", table.schema.record_bytes()}});
        entry["fields"] = array(table.schema.fields(), field_json);
        return entry;
    });
    json["attributes"] = attributes_json(reader.attributes());
    json["bounds"] = Json::object();
    const std::vector<Column> bounded = schema.bounded_columns();
    for (std::size_t at = 0; at < bounded.size(); ++at) {
        json["bounds"][utf8(bounded[at].name)] = bounds_json(bounds[at]);
    }
    return document(json);
}

std::string to_json(const Verification& verification) {
    Json json = state_json(verification.state, verification.counts, verification.damage);
    json["repeats"] = verification.repeats;
    json["repeated"] = array(verification.repeated, [](const RepeatedId& repeated) {
        return object({{"batch", repeated.batch}, {"id", repeated.id}});
    });
    return document(json);
}

std::string to_json(const Statistics& statistics) {
    Json json = sample_json(statistics.sample);
    json["columns"] = Json::object();
    for (const ColumnStatistics& column : statistics.columns) {
        Json& entry = json["columns"][utf8(column.column.name)] = tally_json(column.tally);
        entry.update(bounds_json(column.bounds));
        entry.update(object({{"unit", column.column.field->unit},
                             {"mean", cell_of(column.mean)},
                             {"deviation", cell_of(column.deviation)},
                             {"nans", column.nans},
                             {"infinities", column.infinities}}));
    }
    return document(json);
}

void write_json(const std::vector<Binned>& results, tool::Output& out) {
    out.buffer() += results.size() > 1 ? "{\"files\": [\n" : "";
    for (const Binned& result : results) {
        // The bins come last, one at a time: a tree of millions would take gigabytes.
        const std::string head = document(binned_json(result));
        out.print("{}{},\n  \"bins\": [", &result == results.data() ? "" : ",\n",
                  std::string_view(head).substr(0, head.rfind("\n}")));
        for (std::size_t index = 0; index < result.tally.size(); ++index) {
            Json bin = tally_json(result.tally.bin(index));
            if (result.scaled()) {
                const Estimate estimate = result.estimate(index);
                bin.update(object({{"divisor", cell_of(result.divisor(index))},
                                   {"scaled", cell_of(estimate.value)},
                                   {"scaled_error", cell_of(estimate.error)}}));
            }
            out.print("{}\n    {}", index == 0 ? "" : ",", bin.dump());
        }
        out.print("\n  ]\n}}");
    }
    out.buffer() += results.size() > 1 ? "]}\n" : "\n";
}

std::string to_json(const Diff& diff, const std::vector<std::string>& listed) {
    Json json = object({{"same", diff.same()},
                        {"schema", cell_of(diff.schema)},
                        {"equal", diff.equal},
                        {"changed", diff.changed}});
    json["records"] = diff.records;
    json["histories"] = array(diff.histories, [](auto count) { return json_of(cell_of(count)); });
    json["only_in"] = diff.only_in;
    json["columns"] = Json::object();
    for (const ColumnDifference& column : diff.columns) {
        json["columns"][utf8(column.name)] = object(
            {{"values", column.values}, {"largest_relative", cell_of(column.largest_relative)}});
    }
    json["differences"] = array(listed, [](const std::string& text) { return Json::parse(text); });
    return document(json);
}

std::string to_json(const HistoryDifference& difference, tool::Namer& namer) {
    Json json = object({{"batch", difference.batch},
                        {difference.id ? "id" : "row", difference.id.value_or(difference.row)}});
    json["records"] = difference.records;
    if (!difference.table.empty()) {
        json["table"] = difference.table;
    }
    json["values"] = array(difference.values, [&](const ValueDifference& value) {
        return object({{"record", value.record},
                       {"column", value.columns[0]->name},
                       {"first", namer(*value.columns[0]->field, value.values[0])},
                       {"second", namer(*value.columns[1]->field, value.values[1])}});
    });
    return json.dump();
}

}  // namespace hlog::dump
