#include "script.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

namespace hlog::test {
namespace {

using Json = nlohmann::json;

Bytes from_hex(const std::string& hex) {
    Bytes bytes(hex.size() / 2);
    for (std::size_t at = 0; at < bytes.size(); ++at) {
        unsigned value = 0;
        std::from_chars(&hex[2 * at], &hex[2 * at + 2], value, 16);
        bytes[at] = static_cast<std::byte>(value);
    }
    return bytes;
}

std::vector<Field> to_fields(const Json& list) {
    std::vector<Field> fields;
    for (const Json& item : list) {
        Field& field = fields.emplace_back();
        field.name = item.at("name");
        field.type = Type::int8;
        while (field.type != Type::structure && item.at("type") != to_string(field.type)) {
            field.type = static_cast<Type>(static_cast<int>(field.type) + 1);
        }
        field.shape = item.value("shape", field.shape);
        field.unit = item.value("unit", "");
        field.key = item.value("key", false);
        field.size = item.value("length", field.size);
        field.fields = to_fields(item.value("members", Json::array()));
        for (const Json& pair : item.value("enumerators", Json::array())) {
            field.enumerators.push_back({pair.at(0), pair.at(1)});
        }
    }
    return fields;
}

TableSchemas to_tables(const Json& list) {
    TableSchemas tables;
    for (const Json& item : list) {
        tables.push_back({item.at("name"), Schema(to_fields(item.at("fields"))).packed()});
    }
    return tables;
}

Attributes to_attributes(const Json& list) {
    Attributes attributes;
    for (const Json& item : list) {
        Attribute& attribute = attributes[item.at(0)];
        const Json& type = item.at(1);
        const Json& value = item.at(2);
        if (type == "int64") {
            attribute = value.get<std::int64_t>();
        } else if (type == "uint64") {
            attribute = value.get<std::uint64_t>();
        } else if (type == "float64") {
            attribute = value.get<double>();
        } else if (type == "text") {
            attribute = value.get<std::string>();
        } else if (type == "int64[]") {
            attribute = array_attribute(value.get<std::vector<std::int64_t>>());
        } else if (type == "uint64[]") {
            attribute = array_attribute(value.get<std::vector<std::uint64_t>>());
        } else if (type == "float64[]") {
            attribute = array_attribute(value.get<std::vector<double>>());
        } else {
            attribute = from_hex(value.at("hex"));
        }
    }
    return attributes;
}

Options to_options(const Json& run) {
    Options options{.mode = run.at("resume") ? Mode::resume : Mode::create,
                    .attributes = to_attributes(run.at("attributes")),
                    .allocator = parse_allocator(run.at("allocator").get<std::string>()),
                    .block_bytes = run.at("block_bytes"),
                    .extent_bytes = run.at("extent_bytes"),
                    .threads = run.at("threads"),
                    .histories_known = run.at("histories_known"),
                    .grouping_known = run.at("grouping_known"),
                    .compression = parse_compression(run.at("compression").get<std::string>()),
                    .precision = parse_precision(run.at("precision").get<std::string>())};
    if (!run.at("rollback_to_batch").is_null()) {
        options.rollback_to_batch = run.at("rollback_to_batch").get<std::uint64_t>();
    }
    return options;
}

/// The script's records are little-endian; the writer takes them in this machine's order.
Bytes to_records(const std::string& hex, const Schema& schema) {
    Bytes records = from_hex(hex);
    if constexpr (std::endian::native == std::endian::big) {
        for (const Column& column : schema.columns()) {
            for (std::size_t at = column.offset;
                 at < records.size() && column.field->type != Type::text;
                 at += schema.record_bytes()) {
                std::reverse(&records[at], &records[at] + column.field->size);
            }
        }
    }
    return records;
}

void append_tables(RawAppender appender, const Json& step, const TableSchemas& tables) {
    std::vector<Bytes> records(tables.size());
    std::vector<TableRows> rows;
    for (std::size_t at = 0; at < tables.size(); ++at) {
        records[at] = to_records(step.at("tables").at(at), tables[at].schema);
        rows.push_back({records[at].data(), records[at].size() / tables[at].schema.record_bytes()});
    }
    if (!step.at("stepwise")) {
        appender.append(step.at("id"), rows);
        return;
    }
    RawOpenHistory history = appender.begin_history(step.at("id"));
    for (std::size_t table = tables.size(); table-- > 0;) {
        for (std::size_t at = 0; at < rows[table].count; ++at) {
            history.add(table, &records[table][at * tables[table].schema.record_bytes()]);
        }
    }
    history.finish();
}

void call(RawAppender appender, const Json& step, const TableSchemas& tables) {
    const Schema& schema = tables.front().schema;
    const Json& name = step.at("call");
    const Bytes records = to_records(step.value("records", ""), schema);
    const std::size_t count = records.size() / schema.record_bytes();
    if (name == "append") {
        appender.append(step.at("id"), records.data(), count);
    } else if (name == "append_tables") {
        append_tables(appender, step, tables);
    } else if (name == "append_each") {
        appender.append_each(records.data(), count);
    } else if (name == "append_unnamed") {
        appender.append_unnamed(step.at("histories"));
    } else if (name == "set_batch") {
        appender.set_batch(step.at("batch"));
    } else if (name == "sync") {
        appender.sync();
    } else {
        appender.flush();
    }
}

}  // namespace

void perform(std::istream& script, std::uint64_t rank, const OpenWriter& open) {
    const Json run = Json::parse(script);
    const TableSchemas tables = to_tables(run.at("tables"));
    const Options options = to_options(run);
    RawWriter writer = open(tables, options);
    for (const Json& step : run.at("steps")) {
        const std::uint64_t number = step.at("writer");
        if (number / options.threads == rank) {
            call(writer.appender(number % options.threads), step, tables);
        }
    }
    if (!run.at("close").is_null()) {
        writer.close(to_attributes(run.at("close")));
    }
}

}  // namespace hlog::test
