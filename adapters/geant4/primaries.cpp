#include "primaries.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <variant>

#include <G4IonTable.hh>
#include <G4IsotopeProperty.hh>
#include <G4NuclideTable.hh>
#include <G4ParticleTable.hh>
#include <G4PrimaryVertex.hh>
#include <G4UnitsTable.hh>

#include "model/message.hpp"

namespace hlog::geant4 {
namespace {

std::string number_text(double value) {
    std::ostringstream text;
    text.precision(10);
    text << value;
    return text.str();
}

/// A nucleus has the code 10LZZZAAAI: L strange quarks, and isomer level I.
const G4ParticleDefinition* find_nucleus(int code, double excitation) {
    const int level = code % 10, a = code / 10 % 1000, z = code / 10'000 % 1000;
    const int lambdas = code / 10'000'000 % 100;
    G4ParticleTable& particles = *G4ParticleTable::GetParticleTable();
    if (a == 1 && z <= 1 && lambdas == 0 && level == 0) {
        return particles.FindParticle(z == 1 ? 2212 : 2112);
    }
    if (z < 1 || z + lambdas > a || lambdas > 9 || particles.GetGenericIon() == nullptr) {
        return nullptr;
    }
    if (excitation > 0 || level == 0) {
        return lambdas == 0 ? particles.GetIonTable()->GetIon(z, a, excitation)
                            : particles.GetIonTable()->GetIon(z, a, lambdas, excitation);
    }
    G4NuclideTable& nuclides = *G4NuclideTable::GetNuclideTable();
    // Level 9 stands for any excited state.
    for (std::size_t i = 0; i < nuclides.entries() && level != 9 && lambdas == 0; ++i) {
        const G4IsotopeProperty& state = *nuclides.GetIsotopeByIndex(i);
        if (state.GetAtomicNumber() == z && state.GetAtomicMass() == a &&
            state.GetIsomerLevel() == level) {
            return particles.GetIonTable()->GetIon(z, a, state.GetEnergy(),
                                                   state.GetFloatLevelBase());
        }
    }
    raise(ErrorCode::unsupported, "pdgcode ", code,
          " is an excited ion whose energy is not known; the log needs the field 'excitation', "
          "which a recorder writes with details = true");
}

}  // namespace

double VertexMaker::Quantity::operator()(const std::byte* record) const {
    if (!column) {
        return otherwise;
    }
    const Value value = column->value(record);
    const auto* const real = std::get_if<double>(&value);
    const auto* const whole = std::get_if<std::int64_t>(&value);
    const double number = real != nullptr    ? *real
                          : whole != nullptr ? static_cast<double>(*whole)
                                             : static_cast<double>(std::get<std::uint64_t>(value));
    if (!std::isfinite(number * factor)) {
        raise(ErrorCode::invalid_argument, column->name, " is ", number_text(number));
    }
    return number * factor;
}

VertexMaker::VertexMaker(Schema schema, const G4Transform3D& placement)
    : schema_(std::move(schema)),
      placement_(placement),
      pdgcode_(quantity("pdgcode", "")),
      ekin_(quantity("ekin", "MeV")),
      time_(quantity("time", "ms", 0)),
      weight_(quantity("weight", "", 1)),
      excitation_(quantity("excitation", "MeV", 0)),
      position_{quantity("x", "cm"), quantity("y", "cm"), quantity("z", "cm")},
      direction_{quantity("ux", ""), quantity("uy", ""), quantity("uz", "")},
      polarisation_{quantity("polx", "", 0), quantity("poly", "", 0), quantity("polz", "", 0)} {}

VertexMaker::Quantity VertexMaker::quantity(const char* name, const char* unit,
                                            std::optional<double> otherwise) const {
    const auto field = std::ranges::find(schema_.fields(), name, &Field::name);
    if (field == schema_.fields().end()) {
        if (!otherwise) {
            raise(ErrorCode::mismatch, "there is no field '", name,
                  "'; a particle needs pdgcode, ekin, x, y, z, ux, uy and uz");
        }
        return {.otherwise = *otherwise};
    }
    if (!(is_integer(field->type) || is_float(field->type)) || !field->shape.empty()) {
        raise(ErrorCode::mismatch, "field '", name, "' is not one number");
    }
    if (*unit == '\0') {
        return {schema_.column(name)};
    }
    const G4String stored = field->unit.empty() ? unit : field->unit;
    if (!G4UnitDefinition::IsUnitDefined(stored) ||
        G4UnitDefinition::GetCategory(stored) != G4UnitDefinition::GetCategory(unit)) {
        raise(ErrorCode::mismatch, "field '", name, "' is in '", field->unit,
              "', which Geant4 cannot convert to ", unit);
    }
    return {schema_.column(name), G4UnitDefinition::GetValueOf(stored)};
}

const G4ParticleDefinition* VertexMaker::definition(double code, double excitation) {
    if (const auto known = definitions_.find(code);
        excitation == 0 && known != definitions_.end()) {
        return known->second;
    }
    const G4ParticleDefinition* found = nullptr;
    if (code != 0 && code == std::floor(code) && std::abs(code) <= INT32_MAX) {
        const auto whole = static_cast<int>(code);
        found = whole >= 1'000'000'000 ? find_nucleus(whole, excitation)
                                       : G4ParticleTable::GetParticleTable()->FindParticle(whole);
    }
    // Geant4 would pass over a short-lived particle in silence.
    if (found == nullptr || found->GetProcessManager() == nullptr ||
        (found->IsShortLived() && found->GetDecayTable() == nullptr)) {
        raise(ErrorCode::unsupported, "the physics list cannot track pdgcode ", number_text(code),
              "; add the particle to it, or leave it out with the source's option where");
    }
    if (excitation == 0) {
        definitions_.emplace(code, found);
    }
    return found;
}

G4PrimaryVertex* VertexMaker::operator()(const std::byte* record) {
    const auto vector = [record](const std::array<Quantity, 3>& parts) {
        return HepGeom::Vector3D<double>(parts[0](record), parts[1](record), parts[2](record));
    };
    const auto direction = vector(direction_);
    const auto polarisation = vector(polarisation_);
    const HepGeom::Point3D<double> position(vector(position_));
    const double ekin = ekin_(record), time = time_(record), weight = weight_(record);
    const double excitation = excitation_(record);
    // A log may have rounded its directions to a few bits.
    if (std::abs(direction.mag() - 1) > 0.01) {
        raise(ErrorCode::invalid_argument,
              "ux, uy and uz must make a unit vector, but its length is ",
              number_text(direction.mag()));
    }
    if (ekin < 0 || excitation < 0) {
        raise(ErrorCode::invalid_argument, ekin < 0 ? "ekin" : "excitation", " is negative");
    }
    auto* const particle = new G4PrimaryParticle(definition(pdgcode_(record), excitation));
    particle->SetKineticEnergy(ekin);
    particle->SetMomentumDirection((placement_ * direction).unit());
    particle->SetPolarization(placement_ * polarisation);
    particle->SetWeight(weight);
    auto* const vertex = new G4PrimaryVertex(placement_ * position, time);
    vertex->SetPrimary(particle);
    return vertex;
}

}  // namespace hlog::geant4
