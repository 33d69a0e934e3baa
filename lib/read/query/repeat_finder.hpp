#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <hlog/info.hpp>

#include "format/bytes.hpp"
#include "io/posix_file.hpp"
#include "model/id_parts.hpp"

namespace hlog::read {

/// Finds every repeated identity among any number of histories. It holds the long runs of IDs,
/// and deals the other IDs to bins that are small enough to search in memory, one at a time. Bins
/// overflow into a nameless file in `TMPDIR`.
class RepeatFinder {
public:
    /// At most about `histories` will come. `threads` will search at once, within `memory_bytes`.
    RepeatFinder(std::uint64_t histories, std::size_t memory_bytes, std::size_t threads);

    /// Thread-safe.
    void add(std::uint64_t batch, std::span<const IdRun> runs);

    /// Fills in `repeats` and `repeated`.
    void finish(Verification& result);

private:
    /// A place in the temporary file.
    struct Spilled {
        std::uint64_t offset = 0;
        std::uint64_t bytes = 0;
    };

    struct Bin {
        format::Encoder runs;
        Spilled last;  ///< Ends with the place of what the bin spilled before.
    };

    struct Repeats {
        std::uint64_t count = 0;
        std::set<std::pair<std::uint64_t, std::uint64_t>> lowest;  ///< Batches and IDs.

        void add(std::uint64_t batch, const IdRun& ids);
        void list(std::uint64_t batch, std::uint64_t id);
    };

    void put(std::uint64_t batch, const IdRun& run);
    void keep_one_stride_for_each_batch();
    void search(std::uint64_t bin, Repeats& found);

    std::size_t threads_;
    IdParts dealing_;
    std::size_t bin_bytes_;

    std::mutex mutex_;  ///< Guards the rest, while IDs are added.
    RunSieve sieve_;
    std::vector<Bin> bins_;
    std::optional<io::PosixFile> file_;
    std::uint64_t file_bytes_ = 0;
};

}  // namespace hlog::read
