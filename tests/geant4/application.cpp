// A Geant4 application that does what its arguments say, in order:
//
//     application MANAGER THREADS PHYSICS COMMAND...
//
// A command is one of Geant4's own, or words as in "record out.hlog leaving Target kill". An error
// is printed, and the next command still runs. The geometry is the example's, with a volume "Core"
// inside the tank. PHYSICS is "em", "optical", or "none" for straight flight.

#include <atomic>
#include <csignal>
#include <deque>
#include <iostream>
#include <iterator>
#include <optional>
#include <sstream>

#include <sys/resource.h>

#include <G4BaryonConstructor.hh>
#include <G4BosonConstructor.hh>
#include <G4IonConstructor.hh>
#include <G4LeptonConstructor.hh>
#include <G4MesonConstructor.hh>
#include <G4OpticalPhysics.hh>
#include <G4ShortLivedConstructor.hh>
#include <G4UImanager.hh>
#include <G4UserEventAction.hh>
#include <G4UserSteppingAction.hh>
#include <G4UserWorkerInitialization.hh>

#include <hlog/geant4.hpp>

#include "../../examples/geant4/linac.hpp"

namespace {

namespace g4 = hlog::geant4;
using CLHEP::cm;
using Words = std::vector<std::string>;

std::deque<g4::Recorder> recorders;
std::optional<g4::Source> source;
std::atomic<long> steps, events, worker_runs;
std::string fault;  ///< What goes wrong in `fault_event`.
int fault_event = -1;

bool strikes(const char* kind) {
    return fault == kind &&
           G4RunManager::GetRunManager()->GetCurrentEvent()->GetEventID() == fault_event;
}

struct Geometry : linac::Geometry {
    G4VPhysicalVolume* Construct() override {
        G4VPhysicalVolume* const world = linac::Geometry::Construct();
        G4VPhysicalVolume* const tank = world->GetLogicalVolume()->GetDaughter(1);
        linac::slab("Core", "G4_WATER", 4 * cm, 4 * cm, 0, tank)
            ->GetLogicalVolume()
            ->SetName("CoreLogical");
        for (const auto& [volume, index] : {std::pair{world, 1.0}, std::pair{tank, 1.33}}) {
            auto* const properties = new G4MaterialPropertiesTable;
            properties->AddProperty("RINDEX", {1 * CLHEP::eV, 5 * CLHEP::eV}, {index, index});
            volume->GetLogicalVolume()->GetMaterial()->SetMaterialPropertiesTable(properties);
        }
        return world;
    }
};

struct Flight : G4VModularPhysicsList {
    void ConstructParticle() override {
        G4BosonConstructor::ConstructParticle();
        G4LeptonConstructor::ConstructParticle();
        G4MesonConstructor::ConstructParticle();
        G4BaryonConstructor::ConstructParticle();
        G4IonConstructor::ConstructParticle();
        G4ShortLivedConstructor::ConstructParticle();
    }
};

struct Generator : linac::Beam {
    void GeneratePrimaries(G4Event* event) override {
        source ? source->generate(event) : Beam::GeneratePrimaries(event);
    }
};

struct Stepping : G4UserSteppingAction {
    void UserSteppingAction(const G4Step* /*step*/) override {
        ++steps;
        if (strikes("throw")) {
            throw std::runtime_error("the stepping action threw");
        }
    }
};

struct Events : G4UserEventAction {
    void EndOfEventAction(const G4Event* /*event*/) override {
        ++events;
        if (strikes("fail")) {
            g4::fail_run("the event action gave up");
        } else if (strikes("abort")) {
            G4RunManager::GetRunManager()->AbortEvent();
        } else if (strikes("escape")) {
            throw std::runtime_error("the event action threw");
        } else if (strikes("close")) {
            recorders.front().close();
        } else if (strikes("make")) {
            g4::Recorder("never.hlog", g4::leaving("Target"));
        }
    }
};

struct Workers : G4UserWorkerInitialization {
    void WorkerRunStart() const override { ++worker_runs; }
};

struct Actions : G4VUserActionInitialization {
    void Build() const override {
        SetUserAction(new Generator);
        SetUserAction(new Stepping);
        SetUserAction(new Events);
    }
};

/// Absent unless `name` is among `words`. Else the word `skip` places after it.
std::optional<std::string> option(const Words& words, const char* name, int skip = 1) {
    const auto at = std::ranges::find(words, name);
    return at == words.end() ? std::nullopt : std::optional(at[skip]);
}

void record(const Words& words) {
    g4::RecorderOptions options{.replace = option(words, "replace", 0).has_value(),
                                .kill = option(words, "kill", 0).has_value(),
                                .details = option(words, "details", 0).has_value()};
    if (const auto code = option(words, "only")) {
        options.filter = [code = std::stoi(*code)](const G4Step& step) {
            return step.GetTrack()->GetDefinition()->GetPDGEncoding() == code;
        };
    }
    const auto at = words[2] == "leaving"    ? g4::leaving
                    : words[2] == "entering" ? g4::entering
                                             : g4::inside;
    recorders.emplace_back(words[1],
                           words[2] == "crossing" ? g4::crossing(words[3], words[4]) : at(words[3]),
                           options);
}

void open_source(const Words& words) {
    g4::SourceOptions options{.table = option(words, "table").value_or(""),
                              .where = option(words, "where").value_or("")};
    if (const auto batch = option(words, "batch")) {
        options.batch = hlog::Range{std::stoul(*batch)};
    }
    if (const auto index = option(words, "share")) {
        options.share = {std::stoul(*index), std::stoul(*option(words, "share", 2))};
    }
    if (option(words, "turned", 0)) {
        options.placement = G4TranslateZ3D(-5 * cm) * G4RotateY3D(CLHEP::halfpi);
    }
    source.emplace(words[1], options);
    const auto histories = source->histories();
    std::cout << "\n@histories " << (histories ? std::to_string(*histories) : "unknown") << '\n';
}

void obey(const std::string& command) {
    std::istringstream text(command);
    const Words words(std::istream_iterator<std::string>(text), {});
    if (command.starts_with('/')) {
        if (G4UImanager::GetUIpointer()->ApplyCommand(command) != 0) {
            throw std::runtime_error("Geant4 refused " + command);
        }
    } else if (words[0] == "record") {
        record(words);
    } else if (words[0] == "source") {
        open_source(words);
    } else if (words[0] == "replay") {
        source->replay();
    } else if (words[0] == "close") {
        for (g4::Recorder& recorder : std::exchange(recorders, {})) {
            recorder.close();
        }
    } else if (words[0] == "threads") {
        G4RunManager::GetRunManager()->SetNumberOfThreads(std::stoi(words[1]));
    } else if (words[0] == "fault") {
        fault = words[1];
        fault_event = std::stoi(words[2]);
    } else if (words[0] == "limit") {  // On the size of files.
        std::signal(SIGXFSZ, SIG_IGN);
        const rlimit limit{std::stoul(words[1]), std::stoul(words[1])};
        setrlimit(RLIMIT_FSIZE, &limit);
    } else {
        throw std::runtime_error("no such command: " + command);
    }
}

}  // namespace

int main(int argc, char** argv) {
    const Words arguments(argv, argv + argc);
    G4RunManager* const manager = G4RunManagerFactory::CreateRunManager(arguments.at(1));
    manager->SetNumberOfThreads(std::stoi(arguments.at(2)));
    G4VModularPhysicsList* physics = nullptr;
    if (arguments.at(3) == "em") {
        physics = new linac::Physics;
    } else {
        physics = new Flight;
    }
    if (arguments[3] == "optical") {
        physics->RegisterPhysics(new G4OpticalPhysics(0));
    }
    manager->SetUserInitialization(new Geometry);
    manager->SetUserInitialization(physics);
    manager->SetUserInitialization(new Actions);
    if (arguments[1] != "Serial") {
        manager->SetUserInitialization(new Workers);
    }
    for (const std::string& command : Words(arguments.begin() + 4, arguments.end())) {
        try {
            obey(command);
        } catch (const std::exception& error) {
            std::cout << "\n@error " << error.what() << '\n';
        }
    }
    // The recorders outlive the manager, as they do in a main() that ends with this line.
    delete manager;
    std::cout << "\n@steps " << steps << "\n@events " << events << "\n@worker_runs " << worker_runs
              << '\n';
}
