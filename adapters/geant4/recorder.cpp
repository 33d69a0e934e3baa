#include <algorithm>
#include <sstream>
#include <utility>
#include <vector>

#include <G4Event.hh>
#include <G4Ions.hh>
#include <G4Step.hh>
#include <G4Version.hh>
#include <Randomize.hh>

#include <hlog/geant4.hpp>
#include <hlog/particle.hpp>
#include <hlog/writer.hpp>

#include "model/message.hpp"
#include "place.hpp"
#include "runs.hpp"

namespace hlog::geant4 {

/// All that a log may hold of a step.
struct StepRow {
    Particle particle;
    double edep = 0;
    double length = 0;
    double polx = 0;
    double poly = 0;
    double polz = 0;
    double excitation = 0;
    std::int32_t track = 0;
    std::int32_t parent = 0;
};

namespace {

/// Each worker leaves part of an extent unused, and transport is too slow to need large ones.
constexpr std::size_t small_extent = 64 << 10;

Schema row_schema(Place::Kind kind, bool details) {
    std::vector<Field> fields = particle_schema().fields();
    const auto add = [&](const char* name, Type type, const char* unit, std::size_t offset) {
        fields.push_back({.name = name, .type = type, .unit = unit, .offset = offset});
    };
    if (kind == Place::Kind::volume) {
        add("edep", Type::float64, "MeV", offsetof(StepRow, edep));
        add("length", Type::float64, "cm", offsetof(StepRow, length));
    }
    if (details) {
        add("polx", Type::float64, "", offsetof(StepRow, polx));
        add("poly", Type::float64, "", offsetof(StepRow, poly));
        add("polz", Type::float64, "", offsetof(StepRow, polz));
        add("excitation", Type::float64, "MeV", offsetof(StepRow, excitation));
        add("track", Type::int32, "", offsetof(StepRow, track));
        add("parent", Type::int32, "", offsetof(StepRow, parent));
    }
    return Schema(std::move(fields), sizeof(StepRow));
}

/// Leaves the history's ID to be filled in.
StepRow row_of(const G4Step& step, const G4StepPoint& point) {
    const G4Track& track = *step.GetTrack();
    const G4ParticleDefinition* const kind = track.GetDefinition();
    const G4ThreeVector& r = point.GetPosition();
    const G4ThreeVector& u = point.GetMomentumDirection();
    const G4ThreeVector& polarisation = point.GetPolarization();
    // By the end of the step, a split at the boundary may have passed some weight to new tracks.
    const double weight = step.GetPreStepPoint()->GetWeight();
    return {{0, kind->GetPDGEncoding(), point.GetKineticEnergy() / CLHEP::MeV, r.x() / CLHEP::cm,
             r.y() / CLHEP::cm, r.z() / CLHEP::cm, u.x(), u.y(), u.z(),
             point.GetGlobalTime() / CLHEP::ms, weight},
            step.GetTotalEnergyDeposit() / CLHEP::MeV,
            step.GetStepLength() / CLHEP::cm,
            polarisation.x(),
            polarisation.y(),
            polarisation.z(),
            kind->IsGeneralIon()
                ? static_cast<const G4Ions*>(kind)->GetExcitationEnergy() / CLHEP::MeV
                : 0,
            track.GetTrackID(),
            track.GetParentID()};
}

/// An engine may have several seeds, or have been restored from a file, so `hlogtool merge` gets a
/// hash of its state to compare.
std::string engine_fingerprint() {
    std::ostringstream state;
    G4Random::getTheEngine()->put(state);
    return message(G4Random::getTheEngine()->name(), " state ",
                   std::hash<std::string>{}(state.str()));
}

}  // namespace

class Recorder::Recording : public Listener {
public:
    Recording(std::filesystem::path path, Place place, RecorderOptions options)
        : path_(std::move(path)), place_(std::move(place)), options_(std::move(options)) {}

    void check_run(RunPlan& /*plan*/) override {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        found_ = with_context(path_.string(), [&] { return FoundPlace(place_); });
    }

    void begin_run(const RunPlan& plan) override {
        if (log_ && histories_known_ && !plan.histories_known) {
            raise(ErrorCode::mismatch, path_.string(),
                  ": it counts its histories, which this run's source cannot; record another log");
        }
        if (plan.workers > workers_.size()) {
            open(plan);
        }
        log_->set_batch(runs_);
        in_run_ = true;
    }

    bool step(std::size_t worker, const G4Step& step) override {
        if (!found_->has(step) || (options_.filter && !options_.filter(step))) {
            return false;
        }
        const bool at_end = place_.kind == Place::Kind::surface;
        workers_[worker].rows.push_back(
            row_of(step, at_end ? *step.GetPostStepPoint() : *step.GetPreStepPoint()));
        return options_.kill;
    }

    void end_event(std::size_t worker, const G4Event& event) override {
        auto& [appender, rows, aborted] = workers_[worker];
        const auto id = static_cast<std::uint64_t>(event.GetEventID());
        if (event.IsAborted()) {
            ++aborted;
        } else {
            for (StepRow& row : rows) {
                row.particle.history = id;
            }
            appender.append(id, rows.data(), rows.size());
        }
        rows.clear();
    }

    void end_worker(std::size_t worker) override { workers_[worker].appender.flush(); }

    void end_run(const std::exception_ptr& failure) override {
        std::uint64_t aborted = 0;
        for (Worker& worker : workers_) {
            aborted += std::exchange(worker.aborted, 0);
        }
        if (aborted != 0) {
            warn(message("batch ", runs_, " leaves out ", aborted,
                         " aborted events, and does not count them"));
        }
        aborted_ += aborted;
        ++runs_;
        failure_ = failure;
        in_run_ = false;
        if (failure) {
            log_.reset();
        }
    }

    /// Closes the log, unless a run has failed or has not come to its end.
    void finish() {
        if (in_run_) {
            warn("its recorder was destroyed before the end of a run, so it stays unclosed");
        } else if (!failure_) {
            close();
        }
    }

    void close() {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        if (log_) {
            log_->close(aborted_ == 0 ? Attributes{}
                                      : Attributes{{"geant4.aborted_events", aborted_}});
        }
    }

private:
    /// On a cache line of its own.
    struct alignas(64) Worker {
        RawAppender appender;
        std::vector<StepRow> rows{};  ///< Of the current event.
        std::uint64_t aborted = 0;
    };

    void warn(const std::string& text) const {
        G4Exception("hlog::geant4::Recorder", "hlog", JustWarning,
                    message(path_.string(), ": ", text).c_str());
    }

    /// The tasking run manager may gain threads between runs. The log is then resumed with more.
    void open(const RunPlan& plan) {
        Options options{.mode = options_.replace ? Mode::replace : Mode::create,
                        .extent_bytes = small_extent,
                        .threads = plan.workers,
                        .flush_interval = options_.flush_interval,
                        .compression = options_.compression,
                        .precision = options_.precision};
        if (runs_ == 0 && !log_) {
            histories_known_ = plan.histories_known;
            options.attributes = options_.attributes;
            options.attributes.insert(
                {{"geant4.version", message(G4VERSION_NUMBER / 100, ".", G4VERSION_NUMBER / 10 % 10,
                                            ".", G4VERSION_NUMBER % 10)},
                 {"geant4.place", describe(place_)},
                 {"seed", engine_fingerprint()}});
        } else {
            close();
            options.mode = Mode::resume;
        }
        options.histories_known = histories_known_;
        workers_.clear();
        log_.emplace(path_, row_schema(place_.kind, options_.details), options);
        for (std::size_t thread = 0; thread < plan.workers; ++thread) {
            workers_.push_back({log_->appender(thread)});
        }
    }

    std::filesystem::path path_;
    Place place_;
    RecorderOptions options_;
    std::optional<FoundPlace> found_;
    std::optional<RawWriter> log_;
    std::vector<Worker> workers_;
    bool histories_known_ = true;
    bool in_run_ = false;
    std::uint64_t runs_ = 0;
    std::uint64_t aborted_ = 0;
    std::exception_ptr failure_;
};

Recorder::Recorder(const std::filesystem::path& path, const Place& place,
                   const RecorderOptions& options)
    : recording_(std::make_unique<Recording>(path, place, options)) {}

Recorder::Recorder(Recorder&& other) noexcept = default;

Recorder::~Recorder() {
    if (!recording_) {
        return;
    }
    if (const auto error = failure_of([this] { recording_->finish(); })) {
        G4Exception("hlog::geant4::Recorder", "hlog", FatalException, error->what());
    }
}

void Recorder::close() {
    if (run_under_way()) {
        fail_run("a recorder cannot be closed during a run; close it after BeamOn");
    } else if (const auto recording = std::move(recording_)) {
        recording->close();
    }
}

}  // namespace hlog::geant4
