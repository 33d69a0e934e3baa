#include "place.hpp"

#include <algorithm>
#include <set>
#include <string_view>

#include <G4GeometryTolerance.hh>
#include <G4LogicalVolume.hh>
#include <G4Navigator.hh>
#include <G4Step.hh>
#include <G4TransportationManager.hh>

#include "model/message.hpp"

namespace hlog::geant4 {
namespace {

const std::string& volume_name(const std::string& name) {
    if (name.empty()) {
        raise(ErrorCode::invalid_argument, "the name of a volume to record is empty");
    }
    return name;
}

G4Navigator& navigator() {
    return *G4TransportationManager::GetTransportationManager()->GetNavigatorForTracking();
}

/// An optical photon that is absorbed or reflected at a boundary ends its step in the next volume
/// all the same. After a reflection, a step of no length takes it back.
bool light_is_held_back(const G4Step& step) {
    const G4StepPoint& end = *step.GetPostStepPoint();
    if (step.GetTrack()->GetDefinition()->GetPDGEncoding() != -22 ||
        end.GetStepStatus() == fWorldBoundary) {
        return false;
    }
    G4bool valid = false;
    return step.GetTrack()->GetTrackStatus() == fStopAndKill ||
           step.GetStepLength() <= G4GeometryTolerance::GetInstance()->GetSurfaceTolerance() ||
           navigator().GetGlobalExitNormal(end.GetPosition(), &valid) * end.GetMomentumDirection() <
               0;
}

}  // namespace

Place crossing(const std::string& from, const std::string& to) {
    if (from == to) {
        raise(ErrorCode::invalid_argument, "a crossing needs two volumes, but both are '", to, "'");
    }
    return {Place::Kind::surface, volume_name(from), volume_name(to)};
}

Place entering(const std::string& volume) {
    return {Place::Kind::surface, "", volume_name(volume)};
}

Place leaving(const std::string& volume) {
    return {Place::Kind::surface, volume_name(volume), ""};
}

Place inside(const std::string& volume) {
    return {Place::Kind::volume, volume_name(volume), volume};
}

std::string describe(const Place& place) {
    return place.kind == Place::Kind::volume ? "inside " + place.from
           : place.from.empty()              ? "entering " + place.to
           : place.to.empty()                ? "leaving " + place.from
                                             : "from " + place.from + " to " + place.to;
}

FoundPlace::FoundPlace(const Place& place)
    : kind_(place.kind), from_(named(place.from)), to_(named(place.to)) {}

// The store of volumes would also give those of parallel worlds, in which no step ever lies.
FoundPlace::Volumes FoundPlace::named(const std::string& name) {
    Volumes found;
    if (name.empty()) {
        return found;
    }
    std::set<const G4LogicalVolume*> entered;
    std::set<std::string_view> names;
    for (Volumes left{navigator().GetWorldVolume()}; !left.empty();) {
        const G4VPhysicalVolume* const volume = left.back();
        left.pop_back();
        const G4LogicalVolume* const logical = volume->GetLogicalVolume();
        if (volume->GetName() == name || logical->GetName() == name) {
            found.push_back(volume);
        }
        if (entered.insert(logical).second) {
            names.insert(volume->GetName());
            for (std::size_t i = 0; i < logical->GetNoDaughters(); ++i) {
                left.push_back(logical->GetDaughter(i));
            }
        }
    }
    if (found.empty()) {
        std::string known;
        for (auto next = names.begin(); next != names.end() && known.size() < 300; ++next) {
            known += message(known.empty() ? "" : ", ", *next);
        }
        raise(ErrorCode::invalid_argument, "the world has no volume '", name, "'; it has ", known,
              known.size() < 300 ? "" : ", ...");
    }
    std::ranges::sort(found);
    return found;
}

bool FoundPlace::within(const G4StepPoint& point, const Volumes& volumes) {
    if (point.GetPhysicalVolume() == nullptr) {
        return false;  // Outside the world.
    }
    const auto& touchable = *point.GetTouchable();
    for (G4int up = 0; up <= touchable.GetHistoryDepth(); ++up) {
        if (std::ranges::binary_search(volumes, touchable.GetVolume(up))) {
            return true;
        }
    }
    return false;
}

bool FoundPlace::has(const G4Step& step) const {
    const G4StepPoint& start = *step.GetPreStepPoint();
    const G4StepPoint& end = *step.GetPostStepPoint();
    if (kind_ == Place::Kind::volume) {
        return within(start, from_);
    }
    if (end.GetStepStatus() != fGeomBoundary && end.GetStepStatus() != fWorldBoundary) {
        return false;
    }
    // Where one volume holds the other, a particle that stays in both has crossed nothing.
    const bool leaves = within(start, from_) && !within(end, from_);
    const bool enters = within(end, to_) && !within(start, to_);
    return (leaves || enters) && (from_.empty() || within(start, from_)) &&
           (to_.empty() || within(end, to_)) && !light_is_held_back(step);
}

}  // namespace hlog::geant4
