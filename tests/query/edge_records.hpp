#pragma once

/// Records of every field type that hold the values at which comparisons go wrong.

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include <hlog/record.hpp>

#include "read/query/filter/expression.hpp"

namespace hlog::test {

enum class Particle : std::int16_t { neutron = 2112, photon = 22, positron = -11 };

inline auto hlog_describe(Tag<Particle> /*tag*/) {
    return enumeration<Particle>(
        {{"neutron", Particle::neutron}, {"photon", Particle::photon}, {"e+", Particle::positron}});
}

struct Point {
    double x;
    double y;
};

inline auto hlog_describe(Tag<Point> /*tag*/) {
    return record(field("x", &Point::x), field("y", &Point::y));
}

struct Edges {
    char material[6];
    std::int8_t i8;
    std::int16_t i16;
    std::int32_t i32;
    std::int64_t i64;
    std::uint8_t u8;
    std::uint16_t u16;
    std::uint32_t u32;
    std::uint64_t u64;
    float f32;
    double energy;
    bool alive;
    Particle kind;
    Point r;
    std::array<float, 3> u;
    char label[3];
    double odd;
};

inline auto hlog_describe(Tag<Edges> /*tag*/) {
    return record(field("material", &Edges::material), field("i8", &Edges::i8),
                  field("i16", &Edges::i16), field("i32", &Edges::i32), field("i64", &Edges::i64),
                  field("u8", &Edges::u8), field("u16", &Edges::u16), field("u32", &Edges::u32),
                  field("u64", &Edges::u64), field("f32", &Edges::f32),
                  field("energy", &Edges::energy), field("alive", &Edges::alive),
                  field("kind", &Edges::kind), field("r", &Edges::r), field("u", &Edges::u),
                  field("label", &Edges::label), field("dE/dx `2`", &Edges::odd));
}

inline const Schema& edge_schema() {
    static const Schema schema = schema_of<Edges>().packed();
    return schema;
}

inline read::Expression edge_filter(std::string_view text) {
    static const TableSchemas tables{{"records", edge_schema()}};
    return {text, {&tables}};
}

/// Each of `count` records is a history.
inline std::size_t evaluate(read::Expression filter, const Bytes& records, std::size_t count,
                            std::vector<std::uint8_t>& keep) {
    read::Rows rows;
    rows.set(0, Chunk{0, count, records});
    return filter.evaluate(rows, keep);
}

inline Bytes packed(std::span<const Edges> records) {
    Bytes bytes(records.size() * edge_schema().record_bytes());
    std::byte* out = bytes.data();
    for (const Edges& record : records) {
        out = detail::pack(out, record);
    }
    return bytes;
}

template <class T>
T edge_value(std::mt19937_64& random) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> values{0, 1, 2, 7, T(-1), T(-3), Limits::max(), Limits::lowest()};
    if constexpr (Limits::is_integer) {
        values.insert(values.end(), {T(Limits::max() - 1), T(Limits::max() / 2 + 1),
                                     T((std::uint64_t{1} << 53) + 1)});
    } else {
        values.insert(values.end(), {T(-0.0), T(0.5), T(0.1), T(0x1p53), T(0x1p63), T(-0x1p63),
                                     T(0x1p64), Limits::denorm_min(), Limits::infinity(),
                                     -Limits::infinity(), Limits::quiet_NaN()});
    }
    return values[random() % values.size()];
}

inline std::vector<Edges> edge_records(std::mt19937_64& random, std::size_t count) {
    std::vector<Edges> records(count);
    for (Edges& e : records) {
        const auto draw = [&]<class... T>(T&... value) { ((value = edge_value<T>(random)), ...); };
        draw(e.i8, e.i16, e.i32, e.i64, e.u8, e.u16, e.u32, e.u64, e.f32, e.energy, e.r.x, e.r.y,
             e.u[0], e.u[1], e.u[2], e.odd);
        e.alive = random() % 2 == 0;
        e.kind = random() % 2 == 0 ? Particle::neutron : Particle::photon;
        std::memcpy(e.material, "fuel12", random() % 7);
    }
    return records;
}

/// Records with the bounds that the format gives a block of them.
struct EdgeBlock {
    explicit EdgeBlock(std::span<const Edges> records) : bytes(packed(records)) {
        static const std::vector<Column> columns = edge_schema().bounded_columns();
        constexpr double infinity = std::numeric_limits<double>::infinity();
        for (const Column& column : columns) {
            const Value first = column.value(bytes.data());
            Bounds& known = bounds.emplace_back(
                is_float(column.field->type) ? Bounds{infinity, -infinity} : Bounds{first, first});
            for (std::size_t at = 0; at < bytes.size(); at += edge_schema().record_bytes()) {
                const Value value = column.value(&bytes[at]);
                known.min = value < known.min ? value : known.min;
                known.max = value > known.max ? value : known.max;
            }
        }
    }

    /// Whether `expression` would pass over this block though a record in it matches.
    bool is_wrongly_skipped(read::Expression& expression) const {
        std::vector<std::uint8_t> keep;
        // The first two records are one history.
        const std::size_t records = bytes.size() / edge_schema().record_bytes();
        std::vector<std::uint32_t> lengths(std::max<std::size_t>(records, 2) - 1, 1);
        lengths[0] += records > 1 ? 1 : 0;
        read::Rows rows;
        rows.set(0, Chunk{0, records, bytes, lengths});
        return expression.evaluate(rows, keep) > 0 && !expression.may_match({bounds});
    }

    Bytes bytes;
    std::vector<Bounds> bounds;
};

}  // namespace hlog::test
