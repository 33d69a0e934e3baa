#pragma once

#include <cstdint>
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

/// Makes catalogs: through the slots and footers where they hold, and by scanning where not.
class CatalogReader {
public:
    /// `log` must outlive this.
    CatalogReader(const LogFile& log, Check check) : log_(&log), check_(check) {}

    /// While the same run stays open, later calls scan only the holes and the new end.
    Catalog read();

private:
    void follow_footers(const format::Slot& slot, Catalog& catalog);
    void scan_everything(Catalog& catalog);
    void rebuild_run(std::uint64_t number, Catalog& catalog);

    const LogFile* log_;
    Check check_;
    Slots slots_;
    std::optional<Survey> survey_;
};

}  // namespace hlog::read
