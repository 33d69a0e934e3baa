#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "read/open/open_run.hpp"
#include "write/restart/mail.hpp"

namespace hlog::write {

/// The frames of an open run, dealt to the ranks in stored order and in even shares. So a rank may
/// hold several writers, or a part of one. Each writer also has an *owner*, the rank that adds up
/// what the others know of it. All calls but the const ones are collective.
class SharedRun {
public:
    /// Takes the blocks out of `found`, this rank's part of a scan of `run`.
    SharedRun(Group& group, const Layout& layout, const read::Run& run,
              read::Survey::Writers& found);

    /// Whether a block at or below its writer's mark was not found.
    bool misses_synced_block();

    /// The batch at which a resume would start if no block were torn.
    std::uint64_t highest_resume_batch();

    /// Given the blocks that are kept, fills in rank 0's `run` and `damage` with the torn and the
    /// lost ones and the resume batch.
    void note_gaps(read::Run& run, std::vector<Damage>& damage);

    /// Fills in rank 0's `run` with the marks, and with the kept blocks in bundles.
    void send_blocks(read::Run& run);

    [[nodiscard]] std::uint64_t owner_of(std::uint64_t writer) const;

    /// This rank's share. Of each writer it has `mark`, but not `last` or `previous_mark`.
    read::Survey::Writers held;

private:
    struct Owned {
        read::Survey::WriterFrames totals;  ///< With no blocks.
        std::uint64_t sequences = 0;        ///< How many sequence numbers have a frame, at least.
        std::uint64_t open_batch = 0;
        std::vector<std::uint64_t> finders;  ///< The ranks that found its frames.
    };

    void add_up(const read::Survey::Writers& found);
    void deal(read::Survey::Writers& found);

    /// The lowest of all ranks' `batch`, or the first batch if some writer left no frame.
    std::uint64_t lowest_batch(std::uint64_t batch);

    Group& group_;
    const Layout& layout_;
    std::uint64_t writers_;
    std::uint64_t first_batch_;
    std::map<std::uint64_t, Owned> owned_;  ///< The key is the writer's number.
};

}  // namespace hlog::write
