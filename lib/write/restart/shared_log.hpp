#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <hlog/export.hpp>

#include "read/open/source.hpp"
#include "write/restart/finished_ids.hpp"

namespace hlog::write {

/// A log that all ranks of a group read together. Rank 0 reads the header, the slots and the
/// footers, and every scan is shared. All calls are collective, and raise on all ranks or on none.
class SharedLog {
public:
    /// Reads the header. Each rank passes its own handle to the file.
    SharedLog(Group& group, std::shared_ptr<const io::File> file, const std::string& path,
              const ReadOptions& options);

    /// Gives rank 0 the catalog. With `Check::tails`, an open run's blocks are in it, in bundles.
    /// With `Check::all`, each rank has its share of them in `open_blocks` instead, and the
    /// unsynced ones are offered to `ids`, unless that is null.
    void read_catalog(read::Check check, FinishedIds* ids = nullptr);

    /// Gives the other ranks the catalog, and if asked the top of the index.
    void share_catalog(bool with_index);

    /// Visits the index entries of the closed runs whose batches may lie in `batches`, each on
    /// some one rank, and goes into the index frames for which `visit` returns true. `visit` also
    /// gets what rollbacks have left of `batches` in that run.
    void walk(Range batches,
              const std::function<bool(std::uint64_t run, const format::Entry&, Range)>& visit);

    /// The view in which `open_blocks` were checked: with the zeros that recovery will add, which
    /// make whole a frame that lost only its padding. Not collective.
    [[nodiscard]] const read::LogFile& as_recovered() const {
        return as_recovered_ ? *as_recovered_ : source->log;
    }

    std::shared_ptr<detail::Source> source;
    /// Blocks in stored order, rank after rank.
    std::vector<read::Survey::FoundBlock> open_blocks;

private:
    class Director;

    Group& group_;
    std::optional<read::LogFile> as_recovered_;
};

/// Collective. As `mpi::open`, for any group. Each rank passes its own handle to the file.
HLOG_API Reader open_reader(Group& group, std::shared_ptr<const io::File> file,
                            const std::string& path, const ReadOptions& options);

}  // namespace hlog::write
