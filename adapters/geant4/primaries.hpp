#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>

#include <G4Transform3D.hh>

#include <hlog/schema.hpp>

class G4ParticleDefinition;
class G4PrimaryVertex;

namespace hlog::geant4 {

/// Turns records into primary vertices. Each thread needs a copy of its own.
class VertexMaker {
public:
    /// Raises if `schema` is not in the vocabulary of particles.
    VertexMaker(Schema schema, const G4Transform3D& placement);

    /// A new vertex with one particle. Raises if Geant4 could not track it.
    G4PrimaryVertex* operator()(const std::byte* record);

private:
    /// A column, with the factor that takes it to Geant4's units.
    struct Quantity {
        std::optional<Column> column{};
        double factor = 1;
        double otherwise = 0;  ///< The value where the log has no such column.

        double operator()(const std::byte* record) const;
    };

    /// `unit` is the vocabulary's. Without `otherwise`, the log must have the field.
    [[nodiscard]] Quantity quantity(const char* name, const char* unit,
                                    std::optional<double> otherwise = {}) const;
    const G4ParticleDefinition* definition(double code, double excitation);

    Schema schema_;
    G4Transform3D placement_;
    Quantity pdgcode_, ekin_, time_, weight_, excitation_;
    std::array<Quantity, 3> position_, direction_, polarisation_;
    /// By PDG code. Excited ions are too many to keep.
    std::map<double, const G4ParticleDefinition*> definitions_;
};

}  // namespace hlog::geant4
