#pragma once

// An ordinary Geant4 application, which knows nothing of hlog: 6 MeV electrons hit a tungsten
// target, and the X-rays go on into a tank of water.

#include <functional>
#include <memory>
#include <utility>

#include <G4Box.hh>
#include <G4Electron.hh>
#include <G4EmStandardPhysics.hh>
#include <G4LogicalVolume.hh>
#include <G4NistManager.hh>
#include <G4PVPlacement.hh>
#include <G4ParticleGun.hh>
#include <G4RunManagerFactory.hh>
#include <G4VModularPhysicsList.hh>
#include <G4VUserActionInitialization.hh>
#include <G4VUserDetectorConstruction.hh>
#include <G4VUserPrimaryGeneratorAction.hh>

namespace linac {

using CLHEP::cm;

/// A square slab on the z axis.
inline G4VPhysicalVolume* slab(const char* name, const char* material, double width,
                               double thickness, double z, G4VPhysicalVolume* mother) {
    auto* const logical =
        new G4LogicalVolume(new G4Box(name, width / 2, width / 2, thickness / 2),
                            G4NistManager::Instance()->FindOrBuildMaterial(material), name);
    return new G4PVPlacement(nullptr, {0, 0, z}, logical, name,
                             mother != nullptr ? mother->GetLogicalVolume() : nullptr, false, 0);
}

struct Geometry : G4VUserDetectorConstruction {
    G4VPhysicalVolume* Construct() override {
        G4VPhysicalVolume* const world =
            slab("World", "G4_Galactic", 100 * cm, 100 * cm, 0, nullptr);
        slab("Target", "G4_W", 2 * cm, 0.2 * cm, 0, world);
        slab("Tank", "G4_WATER", 30 * cm, 20 * cm, 20 * cm, world);
        return world;
    }
};

struct Physics : G4VModularPhysicsList {
    Physics() { RegisterPhysics(new G4EmStandardPhysics(/*ver=*/0)); }
};

struct Beam : G4VUserPrimaryGeneratorAction {
    Beam() {
        gun.SetParticleDefinition(G4Electron::Definition());
        gun.SetParticleEnergy(6 * CLHEP::MeV);
        gun.SetParticlePosition({0, 0, -1 * cm});
        gun.SetParticleMomentumDirection({0, 0, 1});
    }
    void GeneratePrimaries(G4Event* event) override { gun.GeneratePrimaryVertex(event); }

    G4ParticleGun gun;
};

using MakeGenerator = std::function<G4VUserPrimaryGeneratorAction*()>;

struct Actions : G4VUserActionInitialization {
    explicit Actions(MakeGenerator make) : make_generator(std::move(make)) {}
    void Build() const override { SetUserAction(make_generator()); }

    MakeGenerator make_generator;
};

/// Ready for `BeamOn`. G4RUN_MANAGER_TYPE and G4FORCENUMBEROFTHREADS choose its kind and threads.
inline std::unique_ptr<G4RunManager> run_manager(MakeGenerator make_generator) {
    std::unique_ptr<G4RunManager> manager(G4RunManagerFactory::CreateRunManager());
    manager->SetUserInitialization(new Geometry);
    manager->SetUserInitialization(new Physics);
    manager->SetUserInitialization(new Actions(std::move(make_generator)));
    manager->Initialize();
    return manager;
}

}  // namespace linac
