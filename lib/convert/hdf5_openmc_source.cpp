// Writing files that OpenMC takes as its source.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "analysis/provenance.hpp"
#include "convert/hdf5_attributes.hpp"
#include "convert/hdf5_openmc.hpp"
#include "convert/hdf5_search.hpp"
#include "convert/hdf5_types.hpp"
#include "convert/hdf5_writer.hpp"
#include "convert/particle_mapping.hpp"
#include "convert/support.hpp"
#include "convert/text.hpp"

namespace hlog::convert::h5 {

namespace {

/// The PDG codes of OpenMC's particle types 0 to 3.
constexpr std::array<std::int32_t, 4> openmc_types = {2112, 22, 11, -11};

/// A row of `site_schema()`.
struct [[gnu::packed]] Site {
    double r[3];
    double u[3];
    double energy;
    double time;
    double weight;
    std::int32_t delayed_group;
    std::int32_t surface;
    std::int32_t particle;
};

Schema site_schema() {
    const auto axes = [](const std::string& unit) -> std::vector<Field> {
        return {
            {.name = "x", .unit = unit}, {.name = "y", .unit = unit}, {.name = "z", .unit = unit}};
    };
    return Schema({{.name = "r", .type = Type::structure, .fields = axes("cm")},
                   {.name = "u", .type = Type::structure, .fields = axes("")},
                   {.name = "E", .unit = "eV"},
                   {.name = "time", .unit = "s"},
                   {.name = "wgt"},
                   {.name = "delayed_group", .type = Type::int32},
                   {.name = "surf_id", .type = Type::int32},
                   {.name = "particle", .type = Type::int32}});
}

/// OpenMC compares the names of the members, in order.
bool are_site_fields(const std::vector<Field>& fields) {
    return std::ranges::equal(fields, site_schema().fields(), {}, &Field::name, &Field::name);
}

bool comes_from_source(const Attributes& attributes) {
    const auto* const type = analysis::find_attribute<std::string>(attributes, "filetype");
    return type != nullptr && (*type == "source" || *type == "statepoint");
}

/// As text of a fixed length in ASCII, which is all that OpenMC reads.
void write_filetype(hid_t file, const std::string& text) {
    const Handle type(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(type, text.size()));
    check(H5Tset_strpad(type, H5T_STR_NULLPAD));
    const Handle attribute(H5Acreate2(file, "filetype", type, Handle(H5Screate(H5S_SCALAR)),
                                      H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(attribute, type, text.data()));
}

/// An import takes the array apart. From version 18.2, `particle` holds PDG codes.
void write_version(hid_t file, Attributes& attributes) {
    const auto* const major = analysis::find_attribute<std::int64_t>(attributes, "version[0]");
    const auto* const minor = analysis::find_attribute<std::int64_t>(attributes, "version[1]");
    if (major == nullptr || minor == nullptr || attributes.contains("version")) {
        return;
    }
    const std::int64_t version[] = {*major, *minor};
    const hsize_t count = std::size(version);
    const Handle attribute(H5Acreate2(file, "version", H5T_NATIVE_INT32,
                                      Handle(H5Screate_simple(1, &count, nullptr)), H5P_DEFAULT,
                                      H5P_DEFAULT));
    check(H5Awrite(attribute, H5T_NATIVE_INT64, version));
    attributes.erase("version[0]");
    attributes.erase("version[1]");
}

/// The index in `openmc_types`, or its size.
std::int32_t openmc_type_of(std::int32_t pdgcode) {
    return static_cast<std::int32_t>(std::ranges::find(openmc_types, pdgcode) -
                                     openmc_types.begin());
}

/// Makes OpenMC's source sites of the rows of an export.
class SiteMaker {
public:
    explicit SiteMaker(Export& job)
        : job_(job),
          mapping_(job, {.name = "OpenMC",
                         .energy_unit = "eV",
                         .time_unit = "s",
                         .needs_time = field_named("time") != nullptr,
                         .holds =
                             [](std::int32_t code) {
                                 return openmc_type_of(code) < std::ssize(openmc_types);
                             }}),
          delayed_group_(integer_column("delayed_group")),
          surface_(integer_column("surf_id")) {}

    /// `append_ids` is for a log with a key.
    void write(const Append& append_sites, const Append& append_ids) {
        const Field* const key = job_.schema().key();
        std::vector<Site> sites;
        Bytes ids;
        const auto append = [&] {
            append_sites(std::as_bytes(std::span(sites)));
            if (key != nullptr) {
                append_ids(ids);
            }
            sites.clear();
            ids.clear();
        };
        mapping_.scan([&](const MappedParticle& particle, const std::byte* row) {
            if (sites.size() == piece_rows(sizeof(Site))) {
                append();
            }
            sites.push_back(site_of(particle, row));
            if (key != nullptr) {
                ids.insert(ids.end(), row + key->offset, row + key->offset + key->size);
            }
        });
        if (!sites.empty()) {
            append();
        }
    }

    /// After `write`, says what the file lacks.
    void note_losses() {
        std::vector<std::string> lost;
        for (const Field& field : mapping_.unused_fields()) {
            if (!(delayed_group_ && field.name == delayed_group_->name) &&
                !(surface_ && field.name == surface_->name)) {
                lost.push_back(field.name);
            }
        }
        mapping_.note_losses(std::move(lost));
    }

private:
    [[nodiscard]] const Field* field_named(const std::string& name) const {
        const std::vector<Field>& fields = job_.schema().fields();
        const auto found = std::ranges::find(fields, name, &Field::name);
        return found == fields.end() ? nullptr : &*found;
    }

    [[nodiscard]] std::optional<Column> integer_column(const std::string& name) const {
        const Field* const field = field_named(name);
        const bool fits = field != nullptr && is_integer(field->type) && field->shape.empty();
        return fits ? std::optional(job_.schema().column(name)) : std::nullopt;
    }

    static std::int32_t integer_in(const std::optional<Column>& column, const std::byte* row) {
        const double value = column ? real_of(column->value(row)) : 0;
        if (column && std::abs(value) > INT32_MAX) {
            raise(ErrorCode::invalid_argument, in_quotes(column->name), " is ", shortest(value),
                  ", too large for OpenMC's int32");
        }
        return static_cast<std::int32_t>(value);
    }

    Site site_of(const MappedParticle& from, const std::byte* row) const {
        // Directions that were once floats would lead OpenMC's geometry astray.
        double length = std::hypot(from.ux, from.uy, from.uz);
        length = std::abs(length - 1) > 1e-12 ? length : 1;
        return {{from.x, from.y, from.z},
                {from.ux / length, from.uy / length, from.uz / length},
                from.ekin,
                from.time,
                from.weight,
                integer_in(delayed_group_, row),
                integer_in(surface_, row),
                openmc_type_of(from.pdgcode)};
    }

    Export& job_;
    ParticleMapping mapping_;
    std::optional<Column> delayed_group_;
    std::optional<Column> surface_;
};

/// OpenMC draws particles from the file, and divides its tallies by the number drawn.
std::string note_on_strength(const Counts& counts) {
    if (counts.records == 0) {
        return "the file has no particle, so OpenMC cannot start from it";
    }
    if (counts.histories.value_or(0) == 0) {
        return "the number of histories is unknown, so OpenMC's tallies will be per particle of "
               "this file, not per primary";
    }
    return message("for tallies per primary, give openmc.FileSource strength=",
                   shortest(static_cast<double>(counts.records) /
                            static_cast<double>(counts.histories.value_or(1))),
                   ", which is ", counts.records, " particles over ", counts.histories.value_or(1),
                   " histories");
}

/// `append_ids` is for a log with a key.
void write_sites(Export& job, Handle& file, const Append& append_ids) {
    SiteMaker sites(job);
    const Schema schema = site_schema();
    write_dataset(file, source_bank, compound_of(schema), [&](hid_t dataset, const Append& append) {
        sites.write(append, append_ids);
        Attributes attributes = annotate(dataset, schema, job);
        // Without a version, every OpenMC takes `particle` for its own types, not for PDG codes.
        if (attributes.erase("version") != 0 && !comes_from_source(attributes)) {
            job.note("attribute 'version' is left out: OpenMC would take it for that of the file");
        }
        attributes.erase("version[0]");
        attributes.erase("version[1]");
        attributes.erase("filetype");
        write_filetype(file, "source");
        write_attributes(file, attributes, job);
    });
    sites.note_losses();
    job.note(note_on_strength(job.outcome().counts));
}

}  // namespace

bool is_source_with_key(const Export& job) {
    std::vector<Field> fields = job.schema().fields();
    return comes_from_source(job.log().attributes()) &&
           std::erase_if(fields, [](const Field& field) { return field.key; }) == 1 &&
           are_site_fields(fields);
}

void write_file_attributes(hid_t file, Attributes attributes, const std::string& name,
                           Export& job) {
    if (comes_from_source(attributes)) {
        write_filetype(file, std::get<std::string>(attributes.extract("filetype").mapped()));
        write_version(file, attributes);
        if (!are_site_fields(job.schema().fields())) {
            job.note("OpenMC cannot read these fields as a source; --as openmc writes its own");
        } else if (H5Lexists(file, source_bank, H5P_DEFAULT) <= 0) {
            check(H5Lcreate_soft(name.c_str(), file, source_bank, H5P_DEFAULT, H5P_DEFAULT));
        }
    }
    write_attributes(file, attributes, job);
}

}  // namespace hlog::convert::h5

namespace hlog::convert {

void write_openmc_source(Export& job, const std::filesystem::path& path) {
    h5::write_file(path, [&job](h5::Handle& file) {
        const Field* const key = job.schema().key();
        if (key == nullptr) {
            return h5::write_sites(job, file, {});
        }
        const hid_t type = is_signed(key->type) ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
        h5::write_dataset(file, h5::ids_dataset, type, [&](hid_t ids, const h5::Append& append) {
            h5::write_sites(job, file, append);
            h5::write_attributes(ids, {{"name", key->name}}, job);
        });
    });
}

}  // namespace hlog::convert
