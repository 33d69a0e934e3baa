#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "convert/export.hpp"
#include "convert/gzip.hpp"
#include "convert/mcpl_file.hpp"
#include "convert/mcpl_header.hpp"
#include "convert/particle_mapping.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

template <class Visit>
void for_each_particle(ParticleMapping& mapping, Visit&& visit) {
    mapping.scan([&](const MappedParticle& from, const std::byte* /*row*/) {
        mcpl_particle_t particle{};
        particle.pdgcode = from.pdgcode;
        particle.ekin = from.ekin;
        std::ranges::copy(std::array{from.x, from.y, from.z}, particle.position);
        std::ranges::copy(std::array{from.ux, from.uy, from.uz}, particle.direction);
        std::ranges::copy(std::array{from.polx, from.poly, from.polz}, particle.polarisation);
        particle.time = from.time;
        particle.weight = from.weight;
        particle.userflags = from.userflags;
        visit(particle);
    });
}

template <class T>
T attribute_or_zero(const Attributes& attributes, const char* name) {
    const auto found = attributes.find(name);
    const T* value = found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
    return value == nullptr ? T{} : *value;
}

bool is_single(double value) {
    return std::isnan(value) || static_cast<float>(value) == value;
}

/// How particles are stored: as in the file that the log was imported from, if any, and as far as
/// that loses nothing.
struct Storage {
    explicit Storage(const Attributes& attributes)
        : single_precision(attributes.contains(mcpl_attribute::single_precision)),
          polarisation(attributes.contains(mcpl_attribute::polarisation)),
          userflags(attributes.contains(mcpl_attribute::userflags)),
          pdgcode(attribute_or_zero<std::int64_t>(attributes, mcpl_attribute::universal_pdgcode)),
          weight(attribute_or_zero<double>(attributes, mcpl_attribute::universal_weight)) {}

    void make_room_for(const mcpl_particle_t& particle) {
        pdgcode = particle.pdgcode == pdgcode ? pdgcode : 0;
        weight = particle.weight == weight ? weight : 0;
        userflags = userflags || particle.userflags != 0;
        single_precision = single_precision && is_single(particle.ekin) &&
                           is_single(particle.time) && (weight != 0 || is_single(particle.weight));
        for (int axis = 0; axis < 3; ++axis) {
            polarisation = polarisation || particle.polarisation[axis] != 0;
            single_precision = single_precision && is_single(particle.position[axis]) &&
                               is_single(particle.polarisation[axis]);
        }
    }

    void enable(mcpl_outfile_t file) const {
        if (!single_precision) {
            mcpl_enable_doubleprec(file);
        }
        if (polarisation) {
            mcpl_enable_polarisation(file);
        }
        if (userflags) {
            mcpl_enable_userflags(file);
        }
        if (pdgcode != 0) {
            mcpl_enable_universal_pdgcode(file, static_cast<std::int32_t>(pdgcode));
        }
        if (weight != 0) {
            mcpl_enable_universal_weight(file, weight);
        }
    }

    bool single_precision;
    bool polarisation;
    bool userflags;
    std::int64_t pdgcode;  ///< Of all particles, unless 0.
    double weight;         ///< Likewise.
};

/// Frees a file that an error left open. Closing it may well fail in turn.
void abandon(void* file) {
    try {
        mcpl_close_outfile({file});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
}

void write_plain(Export& job, const std::filesystem::path& path) {
    // The header comes first, so a first pass finds what it must say.
    ParticleMapping mapping(job, {.name = "MCPL", .holds_extras = true});
    Storage storage(job.log().attributes());
    const double imported_weight = storage.weight;
    for_each_particle(mapping,
                      [&](const mcpl_particle_t& particle) { storage.make_room_for(particle); });
    storage.single_precision &= storage.weight == imported_weight || is_single(imported_weight);

    make_mcpl_throw();
    std::unique_ptr<void, void (*)(void*)> file(mcpl_create_outfile(path.c_str()).internal,
                                                abandon);
    storage.enable({file.get()});
    write_mcpl_header({file.get()}, job);
    for_each_particle(mapping, [&](const mcpl_particle_t& particle) {
        mcpl_add_particle({file.get()}, &particle);
    });
    mcpl_close_outfile({file.release()});
    require_whole_mcpl(path);  // MCPL does not check its last write.
    std::vector<std::string> lost;
    for (const Field& field : mapping.unused_fields()) {
        lost.push_back(field.name);
    }
    mapping.note_losses(std::move(lost));
}

}  // namespace

void write_mcpl(Export& job, const std::filesystem::path& path) {
    if (path.extension() == ".gz") {
        const io::ScratchDirectory scratch;
        write_plain(job, scratch / "unpacked.mcpl");
        gzip(scratch / "unpacked.mcpl", path);
    } else {
        write_plain(job, path);
    }
    job.note_lost_batches();
    const Field* const key = job.schema().key();
    if (key == nullptr || !job.log().grouping_known()) {
        return;
    }
    if (job.has_several_batches()) {
        job.note(
            message("MCPL does not say which particles share a history, and userflags=", key->name,
                    " would join those of different batches that have one ID; to keep them apart, "
                    "export each --batch by itself"));
    } else if (!job.options().mapping.contains("userflags")) {
        job.note(message(
            "MCPL does not say which particles share a history; to keep that, use --map userflags=",
            key->name, " and import with --key userflags"));
    }
}

}  // namespace hlog::convert
