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

void add_records(const hlog::Reader& reader, Json& report) {
    const std::vector<hlog::Column> columns = reader.schema().columns();
    for (const hlog::Column& column : columns) {
        report["columns"].push_back(ToJson{}(column.name));
    }
    Json& rows = report["rows"] = Json::array();
    std::vector<std::array<std::uint64_t, 2>> empty;
    hlog::Scan scan = reader.scan({.empty_histories = true});
    while (const hlog::Chunk* chunk = scan.next()) {
        for (const hlog::IdRun& ids : chunk->empty) {
            for (std::uint64_t step = 0; step < ids.count; ++step) {
                empty.push_back({chunk->batch, ids.first + step * ids.stride});
            }
        }
        for (std::size_t at = 0; at < chunk->data.size(); at += reader.schema().record_bytes()) {
            Json& row = rows.emplace_back(Json::array({chunk->batch}));
            for (const hlog::Column& column : columns) {
                row.push_back(std::visit(ToJson{}, column.value(&chunk->data[at])));
            }
        }
    }
    std::sort(empty.begin(), empty.end());
    report["empty"] = empty;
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
    report["fields"] = describe(reader.schema().fields());
    report["attributes"] = attributes_of(reader);
    for (const hlog::Damage& damage : found.damage) {
        report["damage"].push_back(ToJson{}(damage.message));
    }
    add_records(reader, report);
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
