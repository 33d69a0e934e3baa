#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <hlog/particle.hpp>

#include "convert/export.hpp"
#include "convert/particle_codes.hpp"

namespace hlog::convert {

/// A particle, and what MCPL can hold beyond the vocabulary. `history` is not filled in.
struct MappedParticle : Particle {
    double polx = 0;
    double poly = 0;
    double polz = 0;
    std::uint32_t userflags = 0;
    bool starts_history = false;  ///< Set by `scan`. True of all if the grouping is unknown.
};

/// What a mapping must know of the format that it serves.
struct ParticleFormat {
    std::string name;  ///< For messages.
    /// The units in which it gets `ekin` and `time`. A value that is in them already stays exact.
    /// Numbers and factors in a mapping are in the vocabulary's units all the same.
    std::string energy_unit = "MeV";
    std::string time_unit = "ms";
    bool needs_time = true;
    bool holds_extras = false;  ///< The polarisation and the user flags.
    /// Whether it has a type for a PDG code. If set, `scan` leaves the other particles out.
    bool (*holds)(std::int32_t pdgcode) = nullptr;
};

/// Makes particles of the rows of an export. A field of a particle comes from the first of:
///
/// 1. `ExportOptions::mapping`, which has the rules;
/// 2. the field of its name in the vocabulary;
/// 3. OpenMC's `r`, `u`, `E`, `wgt`, `time` and `particle`, if the log has the first four.
class ParticleMapping {
public:
    /// Refuses a field without a source, but for the polarisation and the user flags. Notes the
    /// units that it has to assume. `job` must outlive this.
    ParticleMapping(Export& job, ParticleFormat format);

    using Visit = std::function<void(const MappedParticle&, const std::byte* row)>;

    /// Scans the export. Refuses, by the row's number and the field's name, a direction that is no
    /// unit vector, a negative energy and a code that is no integer.
    void scan(const Visit& visit);

    /// The log's fields that give no part of a particle, without its key and those that the
    /// mapping replaces.
    [[nodiscard]] std::vector<Field> unused_fields() const;

    /// After `scan`, notes the particles that it left out, and that the format has no place for
    /// `fields`, nor for any time that it does not need, polarisation or user flags that it met.
    void note_losses(std::vector<std::string> fields);

private:
    /// A column times a factor, or without a column just the factor.
    struct Formula {
        std::optional<Column> column{};
        double factor = 1;
        std::optional<ParticleCodes> codes{};
    };

    /// Whether a log has OpenMC's names, and whether more than those says that OpenMC wrote it.
    enum class Openmc : std::uint8_t { no, by_names, surely };

    void add(const std::string& name, const std::string& text, bool is_default);
    void add_defaults();
    void add_particle_type(const std::string& text);
    void set(std::size_t target, Formula formula);
    [[nodiscard]] std::string unit_of(std::size_t target) const;
    [[nodiscard]] double value_of(std::size_t target, const std::byte* row) const;
    std::int32_t pdgcode_of(const std::byte* row);
    MappedParticle particle_of(const std::byte* row);
    bool keeps(const std::byte* row);

    Export& job_;
    ParticleFormat format_;
    Openmc openmc_ = Openmc::no;
    std::vector<std::optional<Formula>> formulas_;  ///< In the order of MCPL's fields.
    double direction_error_ = 0;                    ///< Relative, from a declared precision.
    bool doubts_codes_ = false;  ///< Whether to note a code that no transported particle has.

    // What the latest `scan` met.
    std::uint64_t left_out_ = 0;
    std::map<std::int32_t, std::uint64_t> left_out_by_code_;  ///< The first few.
    bool has_time_ = false;
    bool has_polarisation_ = false;
    bool has_userflags_ = false;
};

}  // namespace hlog::convert
