#include "convert/mcpl_mapping.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>

#include "convert/mcpl_file.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

using Formula = McplMapping::Formula;

struct Unit {
    std::string_view name;
    std::string_view mcpl_unit;
    double factor;
};

constexpr Unit units[] = {
    {"meV", "MeV", 1e-9}, {"eV", "MeV", 1e-6}, {"keV", "MeV", 1e-3}, {"GeV", "MeV", 1e3},
    {"TeV", "MeV", 1e6},  {"um", "cm", 1e-4},  {"mm", "cm", 0.1},    {"m", "cm", 100},
    {"ps", "ms", 1e-9},   {"ns", "ms", 1e-6},  {"us", "ms", 1e-3},   {"s", "ms", 1e3},
};

[[noreturn]] void refuse_mapping(const std::string& problem) {
    raise(ErrorCode::invalid_argument, problem);
}

/// The fields of a particle that a name in a mapping stands for.
std::vector<const Field*> targets_of(const std::string& name) {
    const std::string_view prefix = name == "position" ? "" : name == "direction" ? "u" : "pol";
    const bool is_vector = name == "position" || name == "direction" || name == "polarisation";
    std::vector<const Field*> targets;
    std::string all;
    for (const Field& field : mcpl_schema().fields()) {
        const bool is_axis =
            field.name.size() == prefix.size() + 1 && field.name.starts_with(prefix);
        if (is_vector ? is_axis : field.name == name) {
            targets.push_back(&field);
        }
        all += field.name + ", ";
    }
    if (targets.empty()) {
        refuse_mapping("MCPL has no field " + in_quotes(name) + "; map " + all +
                       "position, direction or polarisation");
    }
    return targets;
}

/// `unit` is the column's own, or that of the structure around it.
double unit_factor(const Column& column, const std::string& unit, const Field& target) {
    if (unit.empty() || target.unit.empty() || unit == target.unit) {
        return 1;
    }
    for (const Unit& known : units) {
        if (known.name == unit && known.mcpl_unit == target.unit) {
            return known.factor;
        }
    }
    refuse_mapping(in_quotes(column.name) + " is in " + in_quotes(unit) + " but MCPL's " +
                   target.name + " is in " + target.unit + "; give the factor, as in " +
                   target.name + "=" + column.name + "*1.5");
}

/// The unit of a column of a packed schema: that of the innermost field around it that has one.
std::string unit_at(const std::vector<Field>& fields, std::size_t offset) {
    for (const Field& field : fields) {
        if (offset >= field.offset && offset - field.offset < field.size * field.elements()) {
            const std::string inner = unit_at(field.fields, (offset - field.offset) % field.size);
            return inner.empty() ? field.unit : inner;
        }
    }
    return "";
}

std::vector<Formula> parse_sources(const Schema& schema, const std::string& name,
                                   const std::string& text) {
    const std::size_t star = text.rfind('*');
    const std::optional<double> factor = parse_number<double>(text.substr(star + 1));
    const bool is_constant = factor && star == std::string::npos;
    const std::vector<const Field*> targets = targets_of(name);
    const std::vector<Column> columns =
        is_constant ? std::vector<Column>() : schema.columns(factor ? text.substr(0, star) : text);
    if (!is_constant && columns.size() != targets.size()) {
        refuse_mapping("MCPL's " + name + " takes " +
                       (targets.size() == 1 ? "one column" : "3 columns") + ", but " +
                       in_quotes(text) + " has " + std::to_string(columns.size()));
    }
    std::vector<Formula> sources;
    for (std::size_t at = 0; at < targets.size(); ++at) {
        Formula& source = sources.emplace_back(Formula{targets[at], {}, factor.value_or(1)});
        if (is_constant) {
            continue;
        }
        const Column& column = source.column.emplace(columns[at]);
        if (column.field->type == Type::text) {
            refuse_mapping(in_quotes(column.name) + " is text, but MCPL's " + name +
                           " is a number");
        }
        if (!factor) {
            const std::string unit = unit_at(schema.fields(), column.offset);
            source.factor = unit_factor(column, unit, *targets[at]);
            source.unit_assumed = unit.empty() && !targets[at]->unit.empty();
        }
    }
    return sources;
}

double real_of(const Value& value) {
    if (const auto* real = std::get_if<double>(&value)) {
        return *real;
    }
    const auto* with_sign = std::get_if<std::int64_t>(&value);
    return with_sign != nullptr ? static_cast<double>(*with_sign)
                                : static_cast<double>(std::get<std::uint64_t>(value));
}

template <class T>
void store(double value, const Field& target, mcpl_particle_t& particle) {
    if constexpr (std::is_integral_v<T>) {
        using Limits = std::numeric_limits<T>;
        if (!(value >= Limits::min() && value <= Limits::max() && value == std::floor(value))) {
            refuse_mapping(target.name + " would be " + std::to_string(value) + ", which is no " +
                           std::string(to_string(target.type)));
        }
    }
    const auto stored = static_cast<T>(value);
    std::memcpy(reinterpret_cast<std::byte*>(&particle) + target.offset, &stored, sizeof stored);
}

}  // namespace

McplMapping::McplMapping(const Schema& schema, const std::map<std::string, std::string>& mapping,
                         std::span<const std::byte> kept_bits) {
    const auto add = [&](const std::string& name, const std::string& text) {
        const std::vector<Formula> sources = parse_sources(schema, name, text);
        if (std::ranges::any_of(sources, &Formula::unit_assumed)) {
            notes_.push_back(in_quotes(text) + " has no unit, so it is taken to be in " +
                             sources.front().target->unit + ", as MCPL's " + name +
                             " is; give a factor, as in " + name + "=" + text +
                             "*1, or set the unit with import --unit");
        }
        for (const Formula& source : sources) {
            if (!sources_.emplace(source.target->name, source).second) {
                refuse_mapping("MCPL's " + source.target->name + " is mapped twice");
            }
        }
    };
    for (const auto& [name, text] : mapping) {
        add(name, text);
    }
    std::string missing;
    for (const Field& target : mcpl_schema().fields()) {
        if (sources_.contains(target.name)) {
            continue;
        }
        if (std::any_of(schema.fields().begin(), schema.fields().end(),
                        [&](const Field& field) { return field.name == target.name; })) {
            add(target.name, target.name);
        } else if (!target.name.starts_with("pol") && target.name != "userflags") {
            missing += (missing.empty() ? "" : ", ") + target.name;
        }
    }
    if (!missing.empty()) {
        refuse_mapping(
            "nothing gives MCPL's " + missing +
            "; map each to a column or a number, as in --map ekin=E,position=r,direction=u,"
            "time=0,weight=1,pdgcode=2112");
    }
    for (const char* name : {"ux", "uy", "uz"}) {
        if (const auto& column = sources_.at(name).column;
            column && is_float(column->field->type)) {
            const int bits = static_cast<int>(kept_bits[column->offset]);
            if (bits < (column->field->type == Type::float32 ? 23 : 52)) {
                direction_error_ = std::max(direction_error_, std::ldexp(1, -bits - 1));
            }
        }
    }
}

mcpl_particle_t McplMapping::operator()(const std::byte* record) const {
    mcpl_particle_t particle{};
    for (const auto& [name, source] : sources_) {
        const double value =
            source.factor * (source.column ? real_of(source.column->value(record)) : 1);
        const Field& target = *source.target;
        (target.type == Type::int32    ? store<std::int32_t>
         : target.type == Type::uint32 ? store<std::uint32_t>
                                       : store<double>)(value, target, particle);
    }
    // MCPL packs these four into three numbers. Its own check lets a NaN through.
    const double length =
        std::hypot(particle.direction[0], particle.direction[1], particle.direction[2]);
    if (!(std::abs(length * length - 1) <= 1e-5 + 3 * direction_error_)) {
        refuse_mapping("ux, uy and uz must make a unit vector, but its length is " +
                       std::to_string(length));
    }
    for (double& part : particle.direction) {
        part /= direction_error_ != 0 ? length : 1;
    }
    if (particle.ekin < 0) {
        refuse_mapping("ekin must not be negative, but is " + std::to_string(particle.ekin));
    }
    return particle;
}

}  // namespace hlog::convert
