#pragma once

/// Records particles in a Geant4 application, and replays a log as its primaries.
///
/// Make a `Recorder` or a `Source` on the master thread, outside a run. It takes part in every run
/// for as long as it lives, under the serial, MT and tasking run managers, and leaves the
/// application's own actions as they are.
///
/// An error in either, on any thread, ends the run, and `BeamOn` then throws it on the master.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <G4Transform3D.hh>

#include <hlog/error.hpp>
#include <hlog/export.hpp>
#include <hlog/options.hpp>
#include <hlog/query.hpp>

class G4Event;
class G4Step;
class G4VUserPrimaryGeneratorAction;

namespace hlog::geant4 {

/// Where to record. A name stands for all physical and logical volumes that have it, with their
/// daughters.
struct Place {
    enum class Kind : std::uint8_t { surface, volume };

    Kind kind = Kind::surface;
    std::string from{};  ///< For a surface, empty means any volume.
    std::string to{};    ///< Likewise. For a volume, the same as `from`.
};

/// Each particle that passes from one volume straight into the other, as it is on the surface.
HLOG_API Place crossing(const std::string& from, const std::string& to);
HLOG_API Place entering(const std::string& volume);
HLOG_API Place leaving(const std::string& volume);

/// Each step in the volume: the particle as it was at the start, with `edep` and `length`.
HLOG_API Place inside(const std::string& volume);

struct RecorderOptions {
    /// Whether to take the place of an existing file.
    bool replace = false;
    /// Stops each particle once it is recorded, so that none is both followed and replayed.
    bool kill = false;
    /// Adds the fields `polx`, `poly`, `polz`, `excitation`, `track` and `parent`.
    bool details = false;
    /// If given, only the steps that it accepts are recorded. All workers call it at once.
    std::function<bool(const G4Step&)> filter{};
    /// These four are as in `hlog::Options`.
    Attributes attributes{};
    Compression compression = Compression::fast;
    Precision precision{};
    double flush_interval = 30;
};

/// Writes a log in the vocabulary of <hlog/particle.hpp>. Each run is a batch, from 0, and each
/// event a history with the event's ID. An aborted event is left out, with a warning.
///
/// The first run creates the file. After an error in a run it stays unclosed, with the events that
/// were finished, and later runs are refused.
class HLOG_API Recorder {
public:
    Recorder(const std::filesystem::path& path, const Place& place,
             const RecorderOptions& options = {});
    Recorder(Recorder&& other) noexcept;

    /// Closes the log. If that fails, it ends the program through `G4Exception`.
    ~Recorder();

    /// Closes the log, and records no later run. A second call does nothing.
    void close();

private:
    class Recording;
    std::unique_ptr<Recording> recording_;
};

struct SourceOptions {
    std::string table{};  ///< By default the first.
    std::optional<Range> batch{};
    /// A part of each batch, for one of several jobs.
    Share share{};
    /// Keeps the particles for which this expression holds. The events stay as many.
    std::string where{};
    /// Turns and moves the particles, in Geant4's units.
    G4Transform3D placement{};
};

/// Replays a log in the vocabulary of <hlog/particle.hpp>: a history to an event, empty ones
/// included, so that a tally for each event is one for each primary of the first stage.
///
/// A run goes on where the one before it ended, and is refused if it would pass the end of a batch.
/// Which history an event gets does not depend on the threads.
class HLOG_API Source {
public:
    explicit Source(const std::filesystem::path& path, const SourceOptions& options = {});
    Source(Source&& other) noexcept;
    ~Source();

    /// A new action for `SetUserAction`, which calls `generate`. The source must outlive its use.
    [[nodiscard]] G4VUserPrimaryGeneratorAction* action() const;

    /// Gives `event` a vertex for each particle of its history. Call it in `GeneratePrimaries`.
    void generate(G4Event* event) const;

    /// The most events that the next run may have: the rest of a batch. 0 at the end of the log.
    [[nodiscard]] int next_run_events() const;

    /// Replays the rest of the log, with a `BeamOn` for each batch. Raises if one ends early.
    void replay();

    /// The events that replay all of it. Absent if the log does not know its count of histories;
    /// a `Recorder` then says the same of its own.
    [[nodiscard]] std::optional<std::uint64_t> histories() const;

private:
    class Replay;
    std::unique_ptr<Replay> replay_;
};

/// Ends the run from any of its threads, as an error of hlog's own does. Use it in place of
/// `throw`, which can hang Geant4's workers.
HLOG_API void fail_run(const std::string& reason);

}  // namespace hlog::geant4
