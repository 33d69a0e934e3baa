#include "format/description.hpp"

#include <bit>

#include <hlog/limits.hpp>

#include "model/message.hpp"

namespace hlog::format {
namespace {

void encode_fields(Encoder& out, const std::vector<Field>& fields, bool for_digest) {
    out.u64(fields.size());
    for (const Field& field : fields) {
        out.string(field.name);
        if (for_digest) {
            out.u64(static_cast<std::uint64_t>(field.key ? Type::uint64 : field.type));
        } else {
            out.string(field.unit)
                .u64(static_cast<std::uint64_t>(field.type))
                .u64(field.key ? 1 : 0);
        }
        out.u64(field.type == Type::text ? field.size : 0).u64(field.shape.size());
        for (const std::uint64_t extent : field.shape) {
            out.u64(extent);
        }
        if (!for_digest) {
            out.u64(field.enumerators.size());
            for (const Enumerator& enumerator : field.enumerators) {
                out.string(enumerator.name).u64(static_cast<std::uint64_t>(enumerator.value));
            }
        }
        if (field.type == Type::structure) {
            encode_fields(out, field.fields, for_digest);
        }
    }
}

/// Holds the counts to their limits while reading; `Schema` checks all else.
struct FieldDecoder {
    Decoder& in;
    std::uint64_t fields_left = limits::fields;
    std::uint64_t enumerators_left = limits::enumerators;

    std::uint64_t count(std::uint64_t& left) {
        const std::uint64_t count = in.u64();
        require(count <= left, "its schema is past a limit");
        left -= count;
        return count;
    }

    std::vector<Field> fields(std::size_t depth) {
        require(depth <= limits::nesting, "its schema nests too deeply");
        std::vector<Field> list(count(fields_left));
        for (Field& field : list) {
            field.name = in.text();
            field.unit = in.text();
            const std::uint64_t type = in.u64();
            require(type <= static_cast<std::uint64_t>(Type::structure),
                    "a field's type is unknown");
            field.type = static_cast<Type>(type);
            field.key = (in.u64() & 1) != 0;
            field.size = in.u64();
            require(field.type == Type::text || field.size == 0, "a number has a text length");
            std::uint64_t dimensions_left = limits::nesting;
            field.shape.resize(count(dimensions_left));
            for (std::uint64_t& extent : field.shape) {
                extent = in.u64();
            }
            field.enumerators.resize(count(enumerators_left));
            for (Enumerator& enumerator : field.enumerators) {
                enumerator = {in.text(), static_cast<std::int64_t>(in.u64())};
            }
            if (field.type == Type::structure) {
                field.fields = fields(depth + 1);
            }
        }
        return list;
    }
};

std::optional<Attribute> decode_value(std::uint64_t type, ByteView bytes) {
    require(type == 0 || type > 3 || bytes.size() == 8, "a numeric attribute is not 8 bytes");
    switch (type) {
        case 1:
            return static_cast<std::int64_t>(Decoder(bytes).u64());
        case 2:
            return Decoder(bytes).u64();
        case 3:
            return std::bit_cast<double>(Decoder(bytes).u64());
        case 4:
            return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        case 5:
            return Bytes(bytes.begin(), bytes.end());
        default:
            return std::nullopt;
    }
}

}  // namespace

void encode(Encoder& out, const Schema& schema) {
    encode_fields(out, schema.fields(), false);
}

void encode_for_digest(Encoder& out, const Schema& schema) {
    encode_fields(out, schema.fields(), true);
}

Schema decode_schema(Decoder& in) {
    std::vector<Field> fields = FieldDecoder{in}.fields(1);
    try {
        return Schema(std::move(fields));
    } catch (const Error& error) {
        raise(ErrorCode::damaged, error.what());
    }
}

void check_size(const Attributes& attributes) {
    const auto value_bytes = []<class T>(const T& value) -> std::size_t {
        if constexpr (std::is_arithmetic_v<T>) {
            return sizeof value;
        } else {
            return value.size();
        }
    };
    std::size_t bytes = 8;
    for (const auto& [name, value] : attributes) {
        bytes += 24 + name.size() + std::visit(value_bytes, value);
    }
    if (bytes > limits::attribute_bytes) {
        raise(ErrorCode::limit, "the attributes take ", bytes, " bytes, over the limit of 16 MiB");
    }
}

void encode(Encoder& out, const Attributes& attributes) {
    const auto put = [&out]<class T>(const T& value) {
        if constexpr (std::is_arithmetic_v<T>) {
            out.u64(sizeof value).u64(std::bit_cast<std::uint64_t>(value));
        } else {
            out.string(value);
        }
    };
    out.u64(attributes.size());
    for (const auto& [name, value] : attributes) {
        out.string(name).u64(value.index() + 1);
        std::visit(put, value);
    }
}

Attributes decode_attributes(Decoder& in) {
    const std::size_t start = in.rest().size();
    Attributes attributes;
    std::optional<std::string> previous;
    for (std::uint64_t left = in.u64(); left != 0; --left) {
        std::string name = in.text();
        const std::uint64_t type = in.u64();
        const ByteView bytes = in.string();
        require(start - in.rest().size() <= limits::attribute_bytes,
                "its attributes are too large");
        require(previous < name, "its attributes are out of order");
        if (auto value = decode_value(type, bytes)) {
            attributes.emplace(name, std::move(*value));
        }
        previous = std::move(name);
    }
    return attributes;
}

Attributes joined(Attributes base, const Attributes& later) {
    for (const auto& [name, value] : later) {
        base[name] = value;
    }
    return base;
}

}  // namespace hlog::format
