#pragma once

#include <string>
#include <vector>

#include <hlog/geant4.hpp>

class G4StepPoint;
class G4VPhysicalVolume;

namespace hlog::geant4 {

/// "leaving Target", and so on.
std::string describe(const Place& place);

/// A `Place` in the geometry of one run.
class FoundPlace {
public:
    /// Raises if the world has no volume of one of the names.
    explicit FoundPlace(const Place& place);

    /// Whether `step` crosses the surface, or lies in the volume.
    [[nodiscard]] bool has(const G4Step& step) const;

private:
    using Volumes = std::vector<const G4VPhysicalVolume*>;  ///< Sorted.

    static Volumes named(const std::string& name);
    static bool within(const G4StepPoint& point, const Volumes& volumes);

    Place::Kind kind_;
    Volumes from_;
    Volumes to_;
};

}  // namespace hlog::geant4
