#include "format/header.hpp"

#include <algorithm>

#include <hlog/limits.hpp>

#include "format/description.hpp"
#include "model/message.hpp"

namespace hlog::format {
namespace {

constexpr std::uint32_t version = 1;
constexpr std::uint32_t xxh3_64 = 1;
constexpr std::size_t version_offset = 24;
constexpr std::size_t id_offset = 32;
constexpr std::uint64_t histories_unknown = 1;
constexpr std::uint64_t grouping_unknown = 2;

constexpr std::string_view compression_feature = "compression";
constexpr std::string_view precision_feature = "precision";
constexpr std::string_view tables_feature = "tables";

/// Holds the name of a log's only table, so that such a log needs no feature.
constexpr const char* table_attribute = "hlog.table";

/// The name and the settings of each required feature.
std::vector<std::pair<std::string_view, Bytes>> features_of(const Header& header) {
    std::vector<std::pair<std::string_view, Bytes>> features;
    if (header.compression != Compression::none) {
        features.emplace_back(compression_feature,
                              Bytes{static_cast<std::byte>(header.compression)});
    }
    if (const ByteView kept = std::as_bytes(std::span(header.kept_bits)); !kept.empty()) {
        features.emplace_back(precision_feature, Bytes(kept.begin(), kept.end()));
    }
    if (header.tables.size() > 1) {
        Encoder out;
        out.u64(header.tables.size()).string(header.tables[0].name);
        for (const TableSchema& table : std::span(header.tables).subspan(1)) {
            encode(out.string(table.name), table.schema);
        }
        features.emplace_back(tables_feature, std::move(out.bytes));
    }
    return features;
}

std::vector<std::string> decode_feature_names(Decoder& in) {
    std::vector<std::string> names;
    for (std::uint64_t left = in.u64(); left != 0; --left) {
        const std::string name = in.text();
        if (name != compression_feature && name != precision_feature && name != tables_feature) {
            raise(ErrorCode::unsupported, "it needs the feature '", name.substr(0, 255),
                  "', which this hlog lacks; upgrade hlog");
        }
        require(std::find(names.begin(), names.end(), name) == names.end(),
                "it names a feature twice");
        names.push_back(name);
    }
    return names;
}

void decode_tables(Decoder in, TableSchemas& tables) {
    const std::uint64_t count = in.u64();
    require(count >= 2 && count <= limits::tables, "it has too few or too many tables");
    tables[0].name = in.text();
    while (tables.size() < count) {
        tables.push_back({in.text(), decode_schema(in)});
    }
    if (const auto failure = failure_of([&tables] { check_tables(tables); })) {
        raise(ErrorCode::damaged, failure->what());
    }
}

void decode_feature(std::string_view name, ByteView settings, Header& header) {
    if (name == compression_feature) {
        const bool small =
            !settings.empty() && settings[0] == static_cast<std::byte>(Compression::small);
        header.compression = small ? Compression::small : Compression::fast;
    } else if (name == tables_feature) {
        decode_tables(Decoder(settings), header.tables);
    } else {
        for (const std::byte bits : settings) {
            header.kept_bits.push_back(static_cast<std::uint8_t>(bits));
        }
    }
}

void take_table_name(Header& header) {
    const auto found = header.attributes.find(table_attribute);
    const auto* const name =
        found == header.attributes.end() ? nullptr : std::get_if<std::string>(&found->second);
    if (name != nullptr && header.tables.size() == 1 && !failure_of([&] {
            check_tables({{*name, header.tables[0].schema}});
        })) {
        header.tables[0].name = *name;
        header.attributes.erase(found);
    }
}

}  // namespace

FileId decode_file_id(Decoder& in) {
    FileId id;
    std::copy_n(in.raw(id.size()).begin(), id.size(), id.begin());
    return id;
}

Bytes encode(const Header& header) {
    Encoder out{Bytes(version_offset)};
    out.u32(version).u32(xxh3_64).raw(header.id);
    out.u64((header.histories_known ? 0 : histories_unknown) |
            (header.grouping_known ? 0 : grouping_unknown));
    const auto features = features_of(header);
    out.u64(features.size());
    for (const auto& [name, settings] : features) {
        out.string(name);
    }
    const TableSchema& first = header.tables[0];
    encode(out, first.schema);
    const bool named = header.tables.size() == 1 && first.name != default_table;
    const Attributes attributes =
        joined(header.attributes, named ? Attributes{{table_attribute, first.name}} : Attributes());
    check_size(attributes);
    encode(out, attributes);
    for (const auto& [name, settings] : features) {
        out.string(settings);
    }
    if (out.bytes.size() > largest_header) {
        raise(ErrorCode::limit, "the schemas and the attributes take over 40 MiB");
    }
    out.bytes.resize(pad(out.bytes.size()));
    store_u64(&out.bytes[seal_bytes], out.bytes.size());
    seal(out.bytes, header_magic);
    return std::move(out.bytes);
}

std::optional<std::uint64_t> declared_header_bytes(ByteView prefix) {
    if (prefix.size() < header_prefix_bytes || !starts_with(prefix, header_magic)) {
        return std::nullopt;
    }
    const std::uint64_t bytes = Decoder(prefix.subspan(seal_bytes)).u64();
    if (bytes == 0 || bytes > largest_header || bytes % page_bytes != 0) {
        return std::nullopt;
    }
    return bytes;
}

void check_version(ByteView prefix) {
    Decoder in(prefix);
    in.raw(version_offset);
    if (const std::uint32_t found = in.u32(); found != version) {
        raise(ErrorCode::unsupported, "it is in format version ", found,
              ", and this hlog reads version ", version, "; upgrade hlog");
    }
    if (const std::uint32_t found = in.u32(); found != xxh3_64) {
        raise(ErrorCode::unsupported, "it uses the unknown checksum algorithm ", found,
              "; upgrade hlog");
    }
}

FileId declared_file_id(ByteView prefix) {
    Decoder in(prefix);
    in.raw(id_offset);
    return decode_file_id(in);
}

Header decode_header(ByteView bytes) {
    check_version(bytes);
    Decoder in(bytes.subspan(header_prefix_bytes));
    const std::uint64_t flags = in.u64();
    const std::vector<std::string> features = decode_feature_names(in);
    Header header{.id = declared_file_id(bytes),
                  .tables = one_table(decode_schema(in)),
                  .histories_known = (flags & histories_unknown) == 0,
                  .grouping_known = (flags & grouping_unknown) == 0,
                  .bytes = bytes.size()};
    header.attributes = decode_attributes(in);
    for (const std::string& name : features) {
        decode_feature(name, in.string(), header);
    }
    take_table_name(header);
    require(std::ranges::count(features, precision_feature) == 0 ||
                is_valid(header.kept_bits, header.tables),
            "its precision does not fit its fields");
    require(header.grouping_known || header.tables[0].schema.key() == nullptr,
            "it has a key but no grouping");
    require(header.grouping_known || header.tables.size() == 1,
            "it has several tables but no grouping");
    return header;
}

Bytes encode(const Slot& slot, const FileId& id) {
    Encoder out{Bytes(seal_bytes)};
    out.raw(id).u64(slot.generation).u64(slot.closed ? 1 : 0).u64(slot.run);
    out.u64(slot.run_start).u64(slot.footer).u64(slot.committed_bytes);
    out.bytes.resize(slot_bytes);
    seal(out.bytes, slot_magic);
    return std::move(out.bytes);
}

std::optional<Slot> decode_slot(ByteView bytes, const FileId& id) {
    if (bytes.size() != slot_bytes || !is_sealed(bytes, slot_magic)) {
        return std::nullopt;
    }
    Decoder in(bytes.subspan(seal_bytes));
    if (decode_file_id(in) != id) {
        return std::nullopt;
    }
    const std::uint64_t generation = in.u64();
    const std::uint64_t closed = in.u64();
    if (closed > 1) {
        return std::nullopt;
    }
    return Slot{generation, closed == 1, in.u64(), in.u64(), in.u64(), in.u64()};
}

}  // namespace hlog::format
