#include "phase_space.hpp"

#include <algorithm>
#include <string_view>
#include <type_traits>
#include <variant>

#include <fmt/format.h>

#include "common/program.hpp"

namespace hlog_openmc {

namespace {

constexpr std::size_t piece_bytes = std::size_t{4} << 20;

bool has_field(const hlog::Schema& schema, std::string_view name) {
    return std::ranges::count(schema.fields(), name, &hlog::Field::name) != 0;
}

/// The column of `schema` for a field of the vocabulary. It may have any type of number.
hlog::Column particle_column(const hlog::Schema& schema, const std::string& name) {
    if (!has_field(schema, name)) {
        hlog::tool::refuse(fmt::format(
            "it has no field '{}'. A source needs pdgcode, ekin, x, y, z, ux, uy, uz and weight",
            name));
    }
    hlog::Column column = schema.column(name);
    const hlog::Field& field = *column.field;
    if (!hlog::is_integer(field.type) && !hlog::is_float(field.type)) {
        hlog::tool::refuse(fmt::format("its field '{}' is not a number", name));
    }
    const std::string unit = hlog::particle_schema().column(name).field->unit;
    if (!unit.empty() && !field.unit.empty() && field.unit != unit) {
        hlog::tool::refuse(
            fmt::format("its field '{}' is in {}, and must be in {}", name, field.unit, unit));
    }
    return column;
}

double number_in(const hlog::Column& column, const std::byte* record) {
    return std::visit(
        []<class T>(const T& value) {
            if constexpr (std::is_arithmetic_v<T>) {
                return static_cast<double>(value);
            } else {
                return 0.0;  // `particle_column` lets no text through.
            }
        },
        column.value(record));
}

/// The range of the log's IDs, if it has about one for each primary.
std::optional<hlog::Range> primary_ids(const hlog::Reader& table) {
    hlog::Range ids{UINT64_MAX, 0};
    table.blocks([&ids](const hlog::BlockInfo& block) {
        if (block.ids) {
            ids = {std::min(ids.first, block.ids->first), std::max(ids.last, block.ids->last)};
        }
    });
    // Empty histories at the ends may have no ID.
    const std::uint64_t primaries = table.count().histories.value_or(0);
    const bool fits = ids.first <= ids.last && ids.last - ids.first < primaries &&
                      ids.last - ids.first + 1 >= primaries - primaries / 100;
    return fits ? std::optional(ids) : std::nullopt;
}

}  // namespace

PhaseSpace::PhaseSpace(hlog::Reader table, const std::string& where, std::size_t parts,
                       std::size_t threads)
    : table_(std::move(table)),
      pdgcode_(particle_column(table_.schema(), "pdgcode")),
      pieces_(threads) {
    using hlog::Particle;
    const auto add = [this](double Particle::*member, const std::string& name) {
        reals_.emplace_back(member, particle_column(table_.schema(), name));
    };
    add(&Particle::ekin, "ekin");
    add(&Particle::x, "x");
    add(&Particle::y, "y");
    add(&Particle::z, "z");
    add(&Particle::ux, "ux");
    add(&Particle::uy, "uy");
    add(&Particle::uz, "uz");
    add(&Particle::weight, "weight");
    if (has_field(table_.schema(), "time")) {
        add(&Particle::time, "time");
    }

    const std::optional<hlog::Range> ids = primary_ids(table_);
    if (ids && parts <= table_.count().records && parts <= ids->last - ids->first + 1) {
        const auto first_of = [&](std::uint64_t part) {
            return ids->first + scaled(ids->last - ids->first + 1, part, 0, parts);
        };
        for (std::size_t part = 0; part < parts; ++part) {
            add_part(hlog::Range{first_of(part), first_of(part + 1) - 1}, where);
        }
    } else {
        add_part(std::nullopt, where);
    }
    if (std::ranges::adjacent_find(part_starts_) != part_starts_.end()) {
        part_starts_ = {0, size()};
    }
}

void PhaseSpace::add_part(const std::optional<hlog::Range>& ids, const std::string& where) {
    const std::uint64_t records = table_.count({.history = ids}).records;
    const std::uint64_t most = piece_bytes / table_.schema().record_bytes() + 1;
    const std::uint64_t pieces = (records + most - 1) / most;
    for (std::uint64_t piece = 0; piece < pieces; ++piece) {
        // Rows need not be counted by reading them. But `skip` applies after a filter, which would
        // then run from the start for each piece.
        if (where.empty()) {
            queries_.push_back({.history = ids, .skip = piece * most, .limit = most});
            starts_.push_back(size() + std::min(most, records - piece * most));
        } else {
            queries_.push_back({.history = ids, .share = {piece, pieces}, .where = where});
            starts_.push_back(size() + table_.count(queries_.back()).records);
        }
    }
    part_starts_.push_back(size());
}

void PhaseSpace::load(Piece& piece, std::uint64_t number) const {
    const auto next = std::ranges::upper_bound(starts_, number);
    const std::uint64_t first = *(next - 1);
    piece.end = piece.first;  // It holds nothing if the read fails.
    piece.records.resize((*next - first) * table_.schema().record_bytes());
    const hlog::Query& query = queries_[next - 1 - starts_.begin()];
    if (table_.read(table_.schema(), piece.records, query) != *next - first) {
        hlog::tool::refuse("it has changed since it was opened");
    }
    piece.first = first;
    piece.end = *next;
}

hlog::Particle PhaseSpace::at(std::uint64_t number, std::size_t thread) const {
    Piece& piece = pieces_[thread % pieces_.size()];
    const std::scoped_lock lock(piece.mutex);
    if (number < piece.first || number >= piece.end) {
        load(piece, number);
    }
    const std::byte* record =
        &piece.records[(number - piece.first) * table_.schema().record_bytes()];
    hlog::Particle particle{.pdgcode = static_cast<std::int32_t>(number_in(pdgcode_, record))};
    for (const auto& [member, column] : reals_) {
        particle.*member = number_in(column, record);
    }
    return particle;
}

}  // namespace hlog_openmc
