#include <algorithm>
#include <climits>
#include <deque>
#include <utility>
#include <variant>
#include <vector>

#include <G4Event.hh>
#include <G4LogicalVolume.hh>
#include <G4RunManager.hh>
#include <G4TransportationManager.hh>
#include <G4VSolid.hh>
#include <G4VUserPrimaryGeneratorAction.hh>

#include <hlog/geant4.hpp>
#include <hlog/reader.hpp>

#include "events.hpp"
#include "model/message.hpp"
#include "primaries.hpp"
#include "runs.hpp"

namespace hlog::geant4 {

namespace {

/// Geant4 drops such a primary in silence.
bool is_outside_the_world(const G4PrimaryVertex& vertex) {
    const G4VPhysicalVolume& world = *G4TransportationManager::GetTransportationManager()
                                          ->GetNavigatorForTracking()
                                          ->GetWorldVolume();
    return world.GetLogicalVolume()->GetSolid()->Inside(vertex.GetPosition()) == kOutside;
}

Reader open_log(const std::filesystem::path& path) try {
    return Reader(path);
} catch (const Error& error) {
    raise(error.code(), error.what(),
          error.code() == ErrorCode::not_a_log ? "; make one of it with hlogtool import" : "");
}

}  // namespace

class Source::Replay : public Listener {
public:
    /// Stays valid when its `Source` is moved.
    class Action : public G4VUserPrimaryGeneratorAction {
    public:
        explicit Action(Replay& replay) : replay_(replay) {}
        void GeneratePrimaries(G4Event* event) override { replay_.generate(*event); }

    private:
        Replay& replay_;
    };

    Replay(const Reader& log, const SourceOptions& options)
        : log_(log), maker_(with_context(log.path(), [&] {
              return VertexMaker(log.schema(), options.placement);
          })) {
        const auto [index, count] = options.share;
        if (index >= count) {
            raise(ErrorCode::invalid_argument, log.path(), ": there is no share ", index, " of ",
                  count, "; they count from 0");
        }
        std::vector<BatchEvents> batches = BatchEvents::of(log, options.batch, options.where);
        if (batches.empty()) {
            raise(ErrorCode::invalid_argument, log.path(), ": there is no history to replay",
                  options.batch ? " in those batches" : "");
        }
        std::uint64_t events = 0;
        for (BatchEvents& batch : batches) {
            const std::uint64_t next = part_of(batch.events(), index, count);
            const std::uint64_t end = part_of(batch.events(), index + 1, count);
            events += end - next;
            if (next != end) {
                left_.push_back({std::move(batch), next, end});
            }
        }
        if (log.count({.batch = options.batch}).histories) {
            histories = events;
        }
    }

    [[nodiscard]] int next_run_events() const {
        return left_.empty() ? 0
                             : static_cast<int>(std::min<std::uint64_t>(
                                   left_.front().end - left_.front().next, INT_MAX));
    }

    void check_run(RunPlan& plan) override {
        if (left_.empty()) {
            raise(ErrorCode::invalid_argument, log_.path(),
                  ": all of it has been replayed, and another run would repeat histories");
        }
        if (std::cmp_greater(plan.events, next_run_events())) {
            raise(ErrorCode::invalid_argument, log_.path(), ": the run has ", plan.events,
                  " events, but batch ", left_.front().batch.batch(), " has only ",
                  next_run_events(), " histories left");
        }
        plan.histories_known = plan.histories_known && histories;
    }

    void begin_run(const RunPlan& plan) override {
        run_events_ = plan.events;
        workers_.assign(plan.workers, {maker_});
    }

    void generate(G4Event& event) {
        guarded([&] {
            auto& [maker, window, events, inside, outside] = workers_[this_worker()];
            ++events;
            const auto& [batch, first, end] = left_.front();
            const std::uint64_t number = first + event.GetEventID();
            if (!window.has(number)) {
                batch.load(number, window);
            }
            const std::span<const std::byte> records = window.records(number);
            for (std::size_t at = 0; at < records.size(); at += log_.schema().record_bytes()) {
                try {
                    G4PrimaryVertex* const vertex = maker(&records[at]);
                    event.AddPrimaryVertex(vertex);
                    ++(is_outside_the_world(*vertex) ? outside : inside);
                } catch (const Error& error) {
                    raise(error.code(), log_.path(), ": batch ", batch.batch(), ", ",
                          name_of(&records[at], number), ": ", error.what());
                }
            }
        });
    }

    void end_run(const std::exception_ptr& /*failure*/) override {
        std::uint64_t outside = 0;
        for (const Worker& worker : workers_) {
            generated += worker.events;
            outside += worker.outside;
            inside_ += worker.inside;
        }
        if (outside != 0) {
            G4Exception("hlog::geant4::Source", "hlog", JustWarning,
                        starts_outside(message(outside)).c_str());
        }
        outside_ += outside;
        workers_.clear();
        left_.front().next += run_events_;
        if (left_.front().next == left_.front().end) {
            left_.pop_front();
        }
    }

    void require_some_inside() const {
        if (outside_ != 0 && inside_ == 0) {
            raise(ErrorCode::invalid_argument, starts_outside("all"));
        }
    }

    std::optional<std::uint64_t> histories;
    std::uint64_t generated = 0;  ///< The events of the runs that have ended.

private:
    /// The events of a batch that are still to be replayed.
    struct Rest {
        BatchEvents batch;
        std::uint64_t next;
        std::uint64_t end;
    };

    /// On a cache line of its own.
    struct alignas(64) Worker {
        VertexMaker maker;
        EventWindow window{};
        std::uint64_t events = 0;
        std::uint64_t inside = 0;  ///< The particles that started in the world.
        std::uint64_t outside = 0;
    };

    [[nodiscard]] std::string starts_outside(const std::string& how_many) const {
        return message(log_.path(), ": ", how_many,
                       " of its particles start outside the world, and score nothing; move them "
                       "with the source's option placement");
    }

    [[nodiscard]] std::string name_of(const std::byte* record, std::uint64_t event) const {
        const Field* const key = log_.schema().key();
        return key == nullptr ? message("event ", event)
                              : std::visit([](auto id) { return message("history ", id); },
                                           log_.schema().column(key->name).value(record));
    }

    Reader log_;
    VertexMaker maker_;
    std::deque<Rest> left_;
    std::uint64_t run_events_ = 0;
    std::uint64_t inside_ = 0;  ///< As in a `Worker`, of the runs that have ended.
    std::uint64_t outside_ = 0;
    std::vector<Worker> workers_;
};

Source::Source(const std::filesystem::path& path, const SourceOptions& options) {
    const Reader log = open_log(path);
    replay_ = std::make_unique<Replay>(
        log.table(options.table.empty() ? log.tables().front().name : options.table), options);
}

Source::Source(Source&& other) noexcept = default;
Source::~Source() = default;

G4VUserPrimaryGeneratorAction* Source::action() const {
    return new Replay::Action(*replay_);
}

void Source::generate(G4Event* event) const {
    replay_->generate(*event);
}

int Source::next_run_events() const {
    return replay_->next_run_events();
}

void Source::replay() {
    while (const int events = next_run_events()) {
        const std::uint64_t before = replay_->generated;
        G4RunManager::GetRunManager()->BeamOn(events);
        if (const std::uint64_t got = replay_->generated - before; std::cmp_less(got, events)) {
            raise(ErrorCode::aborted, "the run took ", got, " of its ", events,
                  " events from the source: it was aborted, its run manager is not initialised, "
                  "or its generator action does not use the source");
        }
    }
    replay_->require_some_inside();
}

std::optional<std::uint64_t> Source::histories() const {
    return replay_->histories;
}

}  // namespace hlog::geant4
