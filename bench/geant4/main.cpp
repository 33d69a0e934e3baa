// What a recorder costs on two threads, against Geant4's own merged ROOT ntuple of the same
// columns:
//
//     hlog-bench-geant4 DIR [ROUNDS]
//
// A cone of 6 MeV photons falls on the example's tank of water. Each round runs the same events
// with no output and with each kind, in an order that rotates. Times include opening and closing.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <iostream>
#include <optional>

#include <G4Gamma.hh>
#include <G4RandomDirection.hh>
#include <G4RootAnalysisManager.hh>
#include <G4UImanager.hh>
#include <G4UIsession.hh>
#include <G4UserRunAction.hh>
#include <G4UserSteppingAction.hh>
#include <Randomize.hh>

#include <hlog/geant4.hpp>
#include <hlog/reader.hpp>

#include "../../examples/geant4/linac.hpp"

namespace {

using CLHEP::cm;

struct Workload {
    const char* name;
    bool steps;  ///< Each step in the tank, or else each particle that leaves it.
    int events;
};

struct Method {
    const char* name;
    const char* file;                                ///< Null for no output.
    std::optional<hlog::Compression> compression{};  ///< Present for hlog.
};

constexpr std::array workloads{Workload{"leaving the tank", false, 60'000},
                               Workload{"steps in the tank", true, 30'000}};
constexpr std::array methods{Method{"no output", nullptr}, Method{"ROOT ntuple", "bench.root"},
                             Method{"hlog", "bench.hlog", hlog::Compression::fast},
                             Method{"hlog, raw", "bench.hlog", hlog::Compression::none}};
constexpr std::size_t no_output = 0, root = 1;

// Set between runs.
const Workload* ntuple_workload = nullptr;  ///< Null unless this run fills an ntuple.
std::string ntuple_path;
std::atomic<std::uint64_t> ntuple_rows;

struct Cone : linac::Beam {
    Cone() {
        gun.SetParticleDefinition(G4Gamma::Definition());
        gun.SetParticlePosition({0, 0, 1 * cm});
    }
    void GeneratePrimaries(G4Event* event) override {
        gun.SetParticleMomentumDirection(G4RandomDirection(/*cosTheta=*/0.95));
        Beam::GeneratePrimaries(event);
    }
};

struct NtupleFile : G4UserRunAction {
    NtupleFile() {
        analysis.SetNtupleMerging(true);
        for (const Workload& workload : workloads) {
            analysis.CreateNtuple(workload.steps ? "steps" : "particles", workload.name);
            analysis.CreateNtupleIColumn("history");
            analysis.CreateNtupleIColumn("pdgcode");
            for (const char* name : {"ekin", "x", "y", "z", "ux", "uy", "uz", "time", "weight"}) {
                analysis.CreateNtupleDColumn(name);
            }
            if (workload.steps) {
                analysis.CreateNtupleDColumn("edep");
                analysis.CreateNtupleDColumn("length");
            }
            analysis.FinishNtuple();
        }
    }
    void BeginOfRunAction(const G4Run* /*run*/) override {
        if (ntuple_workload != nullptr) {
            analysis.OpenFile(ntuple_path);
        }
    }
    void EndOfRunAction(const G4Run* /*run*/) override {
        if (ntuple_workload != nullptr) {
            analysis.Write();
            analysis.CloseFile();
            ntuple_rows += std::exchange(rows, 0);
        }
    }

    G4RootAnalysisManager& analysis = *G4RootAnalysisManager::Instance();
    std::uint64_t rows = 0;
};

struct NtupleFiller : G4UserSteppingAction {
    explicit NtupleFiller(NtupleFile& ntuple_file) : file(ntuple_file) {}

    void UserSteppingAction(const G4Step* step) override {
        if (ntuple_workload == nullptr) {
            return;
        }
        const bool steps = ntuple_workload->steps;
        const G4StepPoint& point = steps ? *step->GetPreStepPoint() : *step->GetPostStepPoint();
        if ((!steps && point.GetStepStatus() != fGeomBoundary) ||
            step->GetPreStepPoint()->GetPhysicalVolume()->GetName() != "Tank") {
            return;
        }
        const G4int ntuple = steps ? 1 : 0;
        G4RootAnalysisManager& analysis = file.analysis;
        analysis.FillNtupleIColumn(ntuple, 0,
                                   G4RunManager::GetRunManager()->GetCurrentEvent()->GetEventID());
        analysis.FillNtupleIColumn(ntuple, 1, step->GetTrack()->GetDefinition()->GetPDGEncoding());
        const G4ThreeVector r = point.GetPosition() / cm;
        const G4ThreeVector& u = point.GetMomentumDirection();
        const std::array reals{point.GetKineticEnergy(),
                               r.x(),
                               r.y(),
                               r.z(),
                               u.x(),
                               u.y(),
                               u.z(),
                               point.GetGlobalTime() / CLHEP::ms,
                               point.GetWeight(),
                               step->GetTotalEnergyDeposit(),
                               step->GetStepLength() / cm};
        for (G4int i = 0; i < (steps ? 11 : 9); ++i) {
            analysis.FillNtupleDColumn(ntuple, 2 + i, reals[i]);
        }
        analysis.AddNtupleRow(ntuple);
        ++file.rows;
    }

    NtupleFile& file;
};

struct BenchActions : G4VUserActionInitialization {
    void BuildForMaster() const override { SetUserAction(new NtupleFile); }
    void Build() const override {
        auto* const file = new NtupleFile;
        SetUserAction(file);
        SetUserAction(new NtupleFiller(*file));
        SetUserAction(new Cone);
    }
};

struct Quiet : G4UIsession {
    G4int ReceiveG4cout(const G4String& /*text*/) override { return 0; }
};

struct Cost {
    double wall = 0;
    double cpu = 0;
    double bytes = 0;
    std::uint64_t rows = 0;
};

Cost measure(const Workload& workload, const Method& method, const std::filesystem::path& folder) {
    namespace g4 = hlog::geant4;
    const bool is_root = &method == &methods[root];
    const std::filesystem::path path = method.file != nullptr ? folder / method.file : "";
    ntuple_workload = is_root ? &workload : nullptr;
    ntuple_path = path;
    G4Random::setTheSeed(1);

    const auto start = std::chrono::steady_clock::now();
    const std::clock_t cpu_start = std::clock();
    {
        std::optional<g4::Recorder> recorder;
        if (method.compression) {
            recorder.emplace(
                path, workload.steps ? g4::inside("Tank") : g4::leaving("Tank"),
                g4::RecorderOptions{.replace = true, .compression = *method.compression});
        }
        G4RunManager::GetRunManager()->BeamOn(workload.events);
    }
    Cost cost{std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
              static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC};

    if (method.file != nullptr) {
        cost.bytes = static_cast<double>(std::filesystem::file_size(path));
        cost.rows = is_root ? ntuple_rows.exchange(0) : hlog::Reader(path).count().records;
        std::filesystem::remove(path);
    }
    return cost;
}

using Round = std::array<Cost, methods.size()>;

void report(const Workload& workload, const std::vector<Round>& rounds) {
    const auto median = [&](auto value_in) {
        std::vector<double> values(rounds.size());
        std::ranges::transform(rounds, values.begin(), value_in);
        std::ranges::sort(values);
        return values[values.size() / 2];
    };
    const auto rows = static_cast<double>(rounds[0][root].rows);
    std::printf("\n%s: %d events, %.0f records; medians of %zu rounds\n", workload.name,
                workload.events, rows, rounds.size());
    std::printf("%-12s %7s %7s %9s | against ROOT: %5s %5s %5s | added time: %5s %5s\n", "",
                "wall s", "CPU s", "B/record", "wall", "CPU", "bytes", "wall", "CPU");
    for (std::size_t m = 0; m < methods.size(); ++m) {
        const auto plain = [&](double Cost::*part) {
            return median([&](const Round& round) { return round[m].*part; });
        };
        // Ratios are taken within a round.
        const auto ratio = [&](double Cost::*part, bool added) {
            return median([&](const Round& round) {
                const double base = added ? round[no_output].*part : 0;
                return (round[m].*part - base) / (round[root].*part - base);
            });
        };
        std::printf("%-12s %7.2f %7.2f %9.1f | %19.2f %5.2f %5.2f | %17.2f %5.2f\n",
                    methods[m].name, plain(&Cost::wall), plain(&Cost::cpu),
                    plain(&Cost::bytes) / rows, ratio(&Cost::wall, false), ratio(&Cost::cpu, false),
                    ratio(&Cost::bytes, false), ratio(&Cost::wall, true), ratio(&Cost::cpu, true));
    }
}

}  // namespace

int main(int argc, char** argv) try {
    const int round_count = argc == 3 ? std::atoi(argv[2]) : 7;
    if (argc < 2 || argc > 3 || round_count < 1 || !std::filesystem::is_directory(argv[1])) {
        std::cerr << "usage: hlog-bench-geant4 DIR [ROUNDS]\n";
        return 2;
    }
    // Seeding the default engine for each event would take longer than the event, and hide the
    // rest.
    CLHEP::RanecuEngine engine;
    G4Random::setTheEngine(&engine);
    Quiet quiet;
    G4UImanager::GetUIpointer()->SetCoutDestination(&quiet);
    const std::unique_ptr<G4RunManager> manager(G4RunManagerFactory::CreateRunManager());
    manager->SetNumberOfThreads(2);
    manager->SetUserInitialization(new linac::Geometry);
    manager->SetUserInitialization(new linac::Physics);
    manager->SetUserInitialization(new BenchActions);
    manager->Initialize();
    manager->BeamOn(5000);  // Warms up.

    for (const Workload& workload : workloads) {
        std::vector<Round> rounds(round_count);
        for (std::size_t r = 0; r < rounds.size(); ++r) {
            for (std::size_t turn = 0; turn < methods.size(); ++turn) {
                const std::size_t m = (r + turn) % methods.size();
                rounds[r][m] = measure(workload, methods[m], argv[1]);
            }
            for (std::size_t m = root; m < methods.size(); ++m) {
                if (rounds[r][m].rows != rounds[r][root].rows) {
                    throw std::runtime_error("the outputs differ in their numbers of records");
                }
            }
        }
        report(workload, rounds);
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
