#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "read/open/open_run.hpp"

namespace hlog::read {

/// The runs of a log at one moment.
struct Catalog {
    std::vector<Run> runs{};
    std::vector<Damage> damage{};
    std::uint64_t generation = 0;  ///< Of the current slot.
    std::uint64_t frames_end = 0;  ///< The end of the frames that a scan found, if there was one.
};

/// Does the scanning for a catalog: in this thread, or shared among the ranks of a job.
class Surveyor {
public:
    using RunEnds = std::map<std::uint64_t, Survey::RunEnds>;  ///< The key is the run's number.

    virtual ~Surveyor() = default;

    /// Scans from the start of an open run to the end of the file.
    virtual void scan_run(const Run& run) = 0;

    /// Scans all frames. Returns an item for each run that has any.
    virtual RunEnds scan_all() = 0;

    /// After a scan: as `find_open_run_blocks`.
    virtual void find_blocks(Run& run, std::vector<Damage>& damage) = 0;

    /// As `Survey::frames_end`.
    [[nodiscard]] virtual std::uint64_t frames_end() const = 0;
};

/// Makes a catalog: through the slots and footers where they hold, and by scanning where not.
Catalog read_catalog(const LogFile& log, const Slots& slots, Surveyor& surveyor);

/// Makes one catalog after another, in this thread.
class CatalogReader final : private Surveyor {
public:
    /// `log` must outlive this.
    CatalogReader(const LogFile& log, Check check) : log_(&log), check_(check) {}

    /// While the same run stays open, later calls scan only the holes and the new end.
    Catalog read();

private:
    void scan_run(const Run& run) override;
    RunEnds scan_all() override;
    void find_blocks(Run& run, std::vector<Damage>& damage) override;
    [[nodiscard]] std::uint64_t frames_end() const override { return survey_->frames_end; }

    const LogFile* log_;
    Check check_;
    Slots slots_;
    std::optional<Survey> survey_;
    bool scanned_all_ = false;
};

}  // namespace hlog::read
