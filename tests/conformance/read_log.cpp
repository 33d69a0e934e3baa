// Reads a log through the public API, and answers as spec/corpus/README.md asks of a reader.

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <nlohmann/json.hpp>

#include <hlog/reader.hpp>

namespace {

using Json = nlohmann::json;

struct ToJson {
    Json operator()(std::int64_t value) const { return value; }
    Json operator()(std::uint64_t value) const { return value; }

    Json operator()(double value) const {
        if (std::isinf(value)) {
            return value < 0 ? "-inf" : "inf";
        }
        return std::isnan(value) ? Json("nan") : Json(value);
    }

    Json operator()(std::span<const std::byte> bytes) const {
        constexpr std::string_view digits = "0123456789abcdef";
        std::string hex;
        for (const std::byte byte : bytes) {
            hex += digits[std::to_integer<std::size_t>(byte) / 16];
            hex += digits[std::to_integer<std::size_t>(byte) % 16];
        }
        return {{"hex", hex}};
    }

    Json operator()(std::string_view text) const {
        Json string = text;
        const bool is_utf8 = string.dump(-1, ' ', false, Json::error_handler_t::ignore) ==
                             string.dump(-1, ' ', false, Json::error_handler_t::replace);
        return is_utf8 ? string : (*this)(std::as_bytes(std::span(text)));
    }
};

Json attributes_of(const hlog::Reader& reader) {
    constexpr const char* types[] = {"int64", "uint64", "float64", "text", "bytes"};
    Json list = Json::array();
    for (const auto& [name, value] : reader.attributes()) {
        list.push_back(
            Json::array({ToJson{}(name), types[value.index()], std::visit(ToJson{}, value)}));
    }
    return list;
}

void add_arrays(const hlog::Reader& reader, Json& report) {
    constexpr const char* types[] = {"int64", "uint64", "float64"};
    for (const auto& [name, value] : reader.attributes()) {
        if (const auto array = hlog::array_in(value)) {
            Json list = Json::array();
            std::visit(
                [&list](const auto& numbers) {
                    for (const auto number : numbers) {
                        list.push_back(ToJson{}(number));
                    }
                },
                *array);
            report["arrays"].push_back(Json::array({ToJson{}(name), types[array->index()], list}));
        }
    }
}

/// Leaves out what has its default.
Json describe(const std::vector<hlog::Field>& fields) {
    Json list = Json::array();
    for (const hlog::Field& field : fields) {
        Json& item = list.emplace_back();
        item["name"] = ToJson{}(field.name);
        item["type"] = hlog::to_string(field.type);
        if (!field.unit.empty()) {
            item["unit"] = ToJson{}(field.unit);
        }
        if (field.key) {
            item["key"] = true;
        }
        if (field.type == hlog::Type::text) {
            item["length"] = field.size;
        }
        if (!field.shape.empty()) {
            item["shape"] = field.shape;
        }
        for (const auto& [name, value] : field.enumerators) {
            item["enumerators"].push_back(Json::array({ToJson{}(name), value}));
        }
        if (!field.fields.empty()) {
            item["members"] = describe(field.fields);
        }
    }
    return list;
}

/// Collects what is said of one table.
class Table {
public:
    explicit Table(const hlog::Schema& schema) : schema_(schema), columns_(schema_.columns()) {}

    void add_rows(std::uint64_t batch, std::span<const std::byte> records) {
        for (std::size_t at = 0; at < records.size(); at += schema_.record_bytes()) {
            Json& row = rows_.emplace_back(Json::array({batch}));
            for (const hlog::Column& column : columns_) {
                row.push_back(std::visit(ToJson{}, column.value(&records[at])));
            }
        }
    }

    void add_empty(std::uint64_t batch, std::uint64_t id) { empty_.push_back({batch, id}); }

    Json report() {
        std::sort(empty_.begin(), empty_.end());
        Json report = {{"fields", describe(schema_.fields())}, {"rows", rows_}, {"empty", empty_}};
        for (const hlog::Column& column : columns_) {
            report["columns"].push_back(ToJson{}(column.name));
        }
        return report;
    }

private:
    hlog::Schema schema_;
    std::vector<hlog::Column> columns_;
    Json rows_ = Json::array();
    std::vector<std::array<std::uint64_t, 2>> empty_;
};

Json scanned(const hlog::Reader& reader) {
    Table table(reader.schema());
    hlog::Scan scan = reader.scan({.empty_histories = true});
    while (const hlog::Chunk* chunk = scan.next()) {
        for (const hlog::IdRun& ids : chunk->empty) {
            for (std::uint64_t step = 0; step < ids.count; ++step) {
                table.add_empty(chunk->batch, ids.first + step * ids.stride);
            }
        }
        table.add_rows(chunk->batch, chunk->data);
    }
    return table.report();
}

/// The answer comes from a walk, since a scan of one table may miss a fault in another's section.
/// What those scans find goes under a key of our own, `scanned`.
void add_tables(const hlog::Reader& reader, Json& report) {
    const hlog::TableSchemas schemas = reader.tables();
    std::vector<Table> tables;
    tables.reserve(schemas.size());
    for (const hlog::TableSchema& table : schemas) {
        tables.emplace_back(table.schema);
    }
    report["lengths"] = Json::array();
    hlog::HistoryWalk walk = reader.histories();
    while (const hlog::WholeHistory* history = walk.next()) {
        Json lengths = Json::array({history->batch, history->id.value_or(0)});
        bool has_records = false;
        for (std::size_t at = 0; at < tables.size(); ++at) {
            tables[at].add_rows(history->batch, history->rows[at]);
            lengths.push_back(history->count(schemas[at].name));
            if (!history->rows[at].empty()) {
                has_records = true;
            } else if (history->id) {
                tables[at].add_empty(history->batch, *history->id);
            }
        }
        if (has_records) {
            report["lengths"].push_back(lengths);
        }
        walk.skip_unnamed();
    }
    for (std::size_t at = 0; at < tables.size(); ++at) {
        const std::string& name = schemas[at].name;
        report["tables"].emplace_back(tables[at].report())["name"] = name;
        report["scanned"].emplace_back(scanned(reader.table(name)))["name"] = name;
    }
}

int report_on(const char* path) {
    const hlog::Reader reader(path, {.on_damage = hlog::OnDamage::skip});
    const hlog::Verification found = reader.verify();
    Json report;
    report["state"] = hlog::to_string(found.state);
    report["records"] = found.counts.records;
    report["histories"] = found.counts.histories ? Json(*found.counts.histories) : Json();
    report["blocks"] = found.counts.blocks;
    report["digest"] = reader.digest();
    report["attributes"] = attributes_of(reader);
    add_arrays(reader, report);
    for (const hlog::Damage& damage : found.damage) {
        report["damage"].push_back(ToJson{}(damage.message));
    }
    if (const hlog::TableSchemas tables = reader.tables(); tables.size() > 1) {
        add_tables(reader, report);
    } else {
        report.update(scanned(reader));
        if (tables.front().name != "records") {
            report["name"] = tables.front().name;
        }
    }
    std::cout << report << '\n';
    if (found.state == hlog::State::damaged) {
        return 3;
    }
    return found.state == hlog::State::unclosed ? 4 : 0;
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: read-log FILE\n";
        return 2;
    }
    try {
        return report_on(argv[1]);
    } catch (const hlog::Error& error) {
        std::cerr << error.what() << '\n';
        return error.code() == hlog::ErrorCode::damaged ? 3 : 2;
    }
}
