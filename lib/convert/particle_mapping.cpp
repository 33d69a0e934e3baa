#include "convert/particle_mapping.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>

#include "analysis/provenance.hpp"
#include "convert/support.hpp"
#include "convert/units.hpp"

namespace hlog::convert {

namespace {

/// A field of a particle.
struct Target {
    std::string_view name;
    std::string_view unit{};
    double MappedParticle::*real = nullptr;  ///< Null for the two integers.
    std::string_view vector{};               ///< The name that maps it together with two others.
};

constexpr std::array<Target, 14> targets = {{
    {"pdgcode"},
    {"ekin", "MeV", &MappedParticle::ekin},
    {"x", "cm", &MappedParticle::x, "position"},
    {"y", "cm", &MappedParticle::y, "position"},
    {"z", "cm", &MappedParticle::z, "position"},
    {"ux", "", &MappedParticle::ux, "direction"},
    {"uy", "", &MappedParticle::uy, "direction"},
    {"uz", "", &MappedParticle::uz, "direction"},
    {"time", "ms", &MappedParticle::time},
    {"weight", "", &MappedParticle::weight},
    {"polx", "", &MappedParticle::polx, "polarisation"},
    {"poly", "", &MappedParticle::poly, "polarisation"},
    {"polz", "", &MappedParticle::polz, "polarisation"},
    {"userflags"},
}};

constexpr std::size_t pdgcode_target = 0;
constexpr std::size_t userflags_target = targets.size() - 1;

/// OpenMC's field for a name in a mapping.
struct OpenmcField {
    std::string_view target;
    std::string_view name;
    std::string_view unit{};
};

constexpr OpenmcField openmc_fields[] = {{"pdgcode", "particle"}, {"ekin", "E", "eV"},
                                         {"position", "r", "cm"}, {"direction", "u"},
                                         {"time", "time", "s"},   {"weight", "wgt"}};

template <class... Parts>
[[noreturn]] void refuse_mapping(const Parts&... parts) {
    raise(ErrorCode::invalid_argument, parts...);
}

/// The indexes of the targets that a name in a mapping stands for.
std::vector<std::size_t> targets_of(std::string_view name) {
    std::vector<std::size_t> found;
    std::string all;
    for (std::size_t at = 0; at < targets.size(); ++at) {
        if (!name.empty() && (targets[at].name == name || targets[at].vector == name)) {
            found.push_back(at);
        }
        all += message(targets[at].name, ", ");
    }
    if (found.empty()) {
        refuse_mapping("a particle has no field ", in_quotes(name), "; map ", all,
                       "position, direction or polarisation");
    }
    return found;
}

bool has_field(const Schema& schema, std::string_view name) {
    return std::ranges::find(schema.fields(), name, &Field::name) != schema.fields().end();
}

bool lies_in(const Field& field, std::size_t offset) {
    return offset >= field.offset && offset - field.offset < field.size * field.elements();
}

/// The unit of a column of a packed schema: that of the innermost field around it that has one.
std::string unit_at(const std::vector<Field>& fields, std::size_t offset) {
    for (const Field& field : fields) {
        if (lies_in(field, offset)) {
            const std::string inner = unit_at(field.fields, (offset - field.offset) % field.size);
            return inner.empty() ? field.unit : inner;
        }
    }
    return "";
}

/// The unit that OpenMC has for a column, or nothing.
std::string openmc_unit(const Column& column) {
    const std::string field = column.name.substr(0, column.name.find_first_of(".["));
    const OpenmcField* const found = std::ranges::find(openmc_fields, field, &OpenmcField::name);
    return std::string(found == std::end(openmc_fields) ? "" : found->unit);
}

/// Whether a log has what only the imports of OpenMC's own files have.
bool has_marks_of_openmc(const Reader& log) {
    const Attributes attributes = log.attributes();
    const auto* const type = analysis::find_attribute<std::string>(attributes, "filetype");
    return (type != nullptr && (*type == "source" || *type == "statepoint" || *type == "track")) ||
           has_field(log.schema(), "delayed_group") || has_field(log.schema(), "cell_instance");
}

template <class T>
T whole_number(double value, std::string_view name, std::string_view type) {
    using Limits = std::numeric_limits<T>;
    if (!(value >= Limits::min() && value <= Limits::max() && value == std::floor(value))) {
        refuse_mapping(name, " would be ", value, ", which is no ", type);
    }
    return static_cast<T>(value);
}

}  // namespace

ParticleMapping::ParticleMapping(Export& job, ParticleFormat format)
    : job_(job), format_(std::move(format)), formulas_(targets.size()) {
    if (std::ranges::all_of(std::array{"r", "u", "E", "wgt"}, [&](const char* name) {
            return has_field(job.log().schema(), name);
        })) {
        openmc_ = has_marks_of_openmc(job.log()) ? Openmc::surely : Openmc::by_names;
    }
    for (const auto& [name, text] : job.options().mapping) {
        add(name, text, false);
    }
    add_defaults();
    const Bytes kept_bits = job.kept_bits_by_byte();
    for (const std::size_t axis : targets_of("direction")) {
        if (const std::optional<Column>& column = formulas_[axis]->column;
            column && is_float(column->field->type)) {
            const int bits = static_cast<int>(kept_bits[column->offset]);
            if (bits < (column->field->type == Type::float32 ? 23 : 52)) {
                direction_error_ = std::max(direction_error_, std::ldexp(1, -bits - 1));
            }
        }
    }
}

void ParticleMapping::add_defaults() {
    const Schema& schema = job_.schema();
    for (std::size_t at = 0; at < targets.size(); ++at) {
        const std::string name(targets[at].name);
        if (!formulas_[at] && has_field(schema, name)) {
            add(name, name, true);
        }
    }
    for (const OpenmcField& field : openmc_fields) {
        if (openmc_ == Openmc::no || !has_field(schema, field.name) || field.target == "time") {
            continue;
        }
        const std::vector<std::size_t> wanted = targets_of(field.target);
        const auto is_open = [&](std::size_t at) { return !formulas_[at]; };
        if (std::ranges::all_of(wanted, is_open)) {
            add(std::string(field.target), std::string(field.name), true);
            continue;
        }
        // A mapping such as z=0 leaves the other axes to their defaults.
        const std::vector<Column> columns = schema.columns(field.name);
        for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
            if (is_open(wanted[axis]) && columns.size() == wanted.size()) {
                add(std::string(targets[wanted[axis]].name), columns[axis].name, true);
            }
        }
    }
    std::string missing;
    for (std::size_t at = 0; at < targets.size(); ++at) {
        const Target& target = targets[at];
        if (!formulas_[at] && target.vector != "polarisation" && target.name != "userflags" &&
            (target.name != "time" || format_.needs_time)) {
            missing += message(missing.empty() ? "" : ", ", target.name);
        }
    }
    if (!missing.empty()) {
        refuse_mapping("nothing gives ", format_.name, "'s ", missing,
                       "; map each to a column or a number, as in --map ",
                       missing == "pdgcode"
                           ? "pdgcode=neutron"
                           : "ekin=E,position=r,direction=u,time=0,weight=1,pdgcode=2112");
    }
}

std::string ParticleMapping::unit_of(std::size_t target) const {
    const std::string_view unit = targets[target].unit;
    return unit == "MeV"  ? format_.energy_unit
           : unit == "ms" ? format_.time_unit
                          : std::string(unit);
}

void ParticleMapping::set(std::size_t target, Formula formula) {
    if (formulas_[target]) {
        refuse_mapping(format_.name, "'s ", targets[target].name, " is mapped twice");
    }
    formulas_[target] = std::move(formula);
}

void ParticleMapping::add_particle_type(const std::string& text) {
    const Schema& schema = job_.schema();
    if (const auto code = pdg_code_of(text); code && !has_field(schema, text)) {
        return set(pdgcode_target, {.factor = static_cast<double>(*code)});
    }
    const std::size_t colon = has_field(schema, text) ? std::string::npos : text.find(':');
    const Column column = schema.column(text.substr(0, colon));
    ParticleCodes codes(column, colon == std::string::npos ? "" : text.substr(colon + 1));
    if (codes.changes_nothing() && openmc_ != Openmc::no && text == "particle") {
        codes = ParticleCodes(column, "openmc");
    }
    doubts_codes_ = codes.changes_nothing() && text != "pdgcode";
    set(pdgcode_target, {.column = column, .codes = std::move(codes)});
}

void ParticleMapping::add(const std::string& name, const std::string& text, bool is_default) {
    const std::vector<std::size_t> wanted = targets_of(name);
    const std::size_t star = text.rfind('*');
    const std::optional<double> factor = parse_number<double>(text.substr(star + 1));
    if (name == "pdgcode" && !factor) {
        return add_particle_type(text);
    }
    const std::string base(targets[wanted[0]].unit);
    const std::string unit = unit_of(wanted[0]);
    const double scale = factor.value_or(1) * unit_factor(base, unit).value();
    if (factor && star == std::string::npos) {
        for (const std::size_t target : wanted) {
            set(target, {.factor = scale});
        }
        return;
    }
    const std::vector<Column> columns = job_.schema().columns(factor ? text.substr(0, star) : text);
    if (columns.size() != wanted.size()) {
        refuse_mapping(format_.name, "'s ", name, " takes ",
                       wanted.size() == 1 ? "one column" : "3 columns", ", but ", in_quotes(text),
                       " has ", columns.size());
    }
    const bool as_openmc = openmc_ == Openmc::surely || (openmc_ == Openmc::by_names && is_default);
    std::string assumed;
    for (std::size_t at = 0; at < wanted.size(); ++at) {
        const Column& column = columns[at];
        if (column.field->type == Type::text) {
            refuse_mapping(in_quotes(column.name), " is text, but ", format_.name, "'s ", name,
                           " is a number");
        }
        if (factor || base.empty()) {
            set(wanted[at], {column, scale});
            continue;
        }
        std::string own = unit_at(job_.schema().fields(), column.offset);
        if (own.empty()) {
            const std::string openmc = as_openmc ? openmc_unit(column) : "";
            own = openmc.empty() ? base : openmc;
            if (openmc.empty() || openmc_ != Openmc::surely) {
                assumed = openmc.empty() ? message(own, ", as a particle's ", name, " is")
                                         : own + ", as in OpenMC";
            }
        }
        const std::optional<double> conversion = unit_factor(own, unit);
        if (!conversion) {
            refuse_mapping(in_quotes(column.name), " is in ", in_quotes(own), " but a particle's ",
                           name, " is in ", base, "; give the factor, as in ", name, "=", text,
                           "*1.5");
        }
        set(wanted[at], {column, *conversion});
    }
    if (!assumed.empty()) {
        job_.note(message(in_quotes(text), " has no unit, so it is taken to be in ", assumed,
                          "; give the factor to ", base, ", as in ", name, "=", text,
                          "*1, or set the unit with import --unit"));
    }
}

double ParticleMapping::value_of(std::size_t target, const std::byte* row) const {
    const std::optional<Formula>& formula = formulas_[target];
    if (!formula || !formula->column) {
        return formula ? formula->factor : 0;
    }
    const Value stored = formula->column->value(row);
    return formula->factor * (formula->codes ? (*formula->codes)(stored) : real_of(stored));
}

std::int32_t ParticleMapping::pdgcode_of(const std::byte* row) {
    const auto code = whole_number<std::int32_t>(value_of(pdgcode_target, row), "pdgcode", "int32");
    // Below 11, PDG has only quarks.
    if (doubts_codes_ && code > -pdg::electron && code < pdg::electron) {
        doubts_codes_ = false;
        const std::string& name = formulas_[pdgcode_target].value().column.value().name;
        job_.note(message(in_quotes(name), " has the value ", code,
                          ", which is written as it is but is no free particle's PDG code; to "
                          "translate a code's own numbers, use pdgcode=",
                          name, ":openmc or pdgcode=", name, ":0=neutron:1=photon"));
    }
    return code;
}

MappedParticle ParticleMapping::particle_of(const std::byte* row) {
    MappedParticle particle;
    particle.pdgcode = pdgcode_of(row);
    for (std::size_t at = pdgcode_target + 1; at < userflags_target; ++at) {
        particle.*targets[at].real = value_of(at, row);
    }
    particle.userflags =
        whole_number<std::uint32_t>(value_of(userflags_target, row), "userflags", "uint32");
    // Formats store two of the three, or pack them with the energy. A NaN must not pass.
    const double length = std::hypot(particle.ux, particle.uy, particle.uz);
    if (!(std::abs(length * length - 1) <= 1e-5 + 3 * direction_error_)) {
        refuse_mapping("ux, uy and uz must make a unit vector, but its length is ", length);
    }
    for (double* part : {&particle.ux, &particle.uy, &particle.uz}) {
        *part /= direction_error_ != 0 ? length : 1;
    }
    if (particle.ekin < 0) {
        refuse_mapping("ekin must not be negative, but is ", particle.ekin);
    }
    return particle;
}

bool ParticleMapping::keeps(const std::byte* row) {
    constexpr std::size_t most_codes = 10;
    const std::int32_t code = pdgcode_of(row);
    if (format_.holds(code)) {
        return true;
    }
    ++left_out_;
    if (left_out_by_code_.size() < most_codes || left_out_by_code_.contains(code)) {
        ++left_out_by_code_[code];
    }
    return false;
}

void ParticleMapping::scan(const Visit& visit) {
    left_out_ = 0;
    left_out_by_code_.clear();
    std::uint64_t visited = 0;
    const auto naming_row = [&](const auto& call) {
        try {
            return call();
        } catch (const Error& error) {
            if (error.code() != ErrorCode::invalid_argument) {
                throw;
            }
            refuse_mapping("row ", visited + left_out_, ": ", error.what());
        }
    };
    if (format_.holds != nullptr) {
        job_.keep_only(
            [&](const std::byte* row) { return naming_row([&] { return keeps(row); }); });
    }
    job_.scan_histories([&](std::span<const std::byte> rows) {
        for (std::size_t at = 0; at < rows.size(); at += job_.schema().record_bytes(), ++visited) {
            naming_row([&] {
                MappedParticle particle = particle_of(&rows[at]);
                particle.starts_history = at == 0;
                has_time_ |= particle.time != 0;
                has_polarisation_ |= particle.polx != 0 || particle.poly != 0 || particle.polz != 0;
                has_userflags_ |= particle.userflags != 0;
                visit(particle, &rows[at]);
            });
        }
    });
    if (format_.holds != nullptr) {
        job_.keep_only({});
    }
}

void ParticleMapping::note_losses(std::vector<std::string> fields) {
    std::string codes;
    std::uint64_t shown = 0;
    for (const auto& [code, count] : left_out_by_code_) {
        codes += message(codes.empty() ? "" : ", ", count, " of PDG code ", code);
        shown += count;
    }
    if (left_out_ != 0) {
        job_.note(message(left_out_, " particles are left out, as ", format_.name,
                          " has no type for them: ", codes, shown == left_out_ ? "" : ", ..."));
    }
    for (const auto& [met, name] : {std::pair{has_time_ && !format_.needs_time, "time"},
                                    {has_polarisation_ && !format_.holds_extras, "polarisation"},
                                    {has_userflags_ && !format_.holds_extras, "userflags"}}) {
        if (met) {
            fields.emplace_back(name);
        }
    }
    std::string names;
    for (const std::string& field : fields) {
        names += message(names.empty() ? "" : ", ", in_quotes(field));
    }
    if (!names.empty()) {
        job_.note(format_.name + " has no place for " + names);
    }
}

std::vector<Field> ParticleMapping::unused_fields() const {
    std::vector<Field> unused = job_.schema().fields();
    std::erase_if(unused, [&](const Field& field) {
        return field.key || job_.options().mapping.contains(field.name) ||
               std::ranges::any_of(formulas_, [&](const auto& formula) {
                   return formula && formula->column && lies_in(field, formula->column->offset);
               });
    });
    return unused;
}

}  // namespace hlog::convert
