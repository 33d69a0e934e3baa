#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/id_table.hpp"
#include "read/open/log_file.hpp"
#include "write/restart/mail.hpp"

namespace hlog::write {

/// Gathers the IDs that `done` needs from whichever ranks read them. Until `finish`, a rank holds
/// only its even share of them.
class FinishedIds {
public:
    FinishedIds(Group& group, const Layout& layout);
    FinishedIds(const FinishedIds&) = delete;
    FinishedIds& operator=(const FinishedIds&) = delete;

    /// Whether only the block itself tells its IDs, and its summary does not.
    static bool needs_reading(const format::Entry& block) {
        return !block.summary.regular && !block.summary.ids.empty();
    }

    /// The unsynced blocks are read before the resume batch is known. Those from `batch` on are
    /// sure to be needed, and give their IDs then, so that they are not read twice.
    void take_early_from(std::uint64_t batch) { early_batch_ = batch; }
    [[nodiscard]] bool takes_early(const format::Entry& block) const {
        return needs_reading(block) && block.summary.batch_min >= early_batch_;
    }

    /// Takes the IDs of a block that needs no reading.
    void add(const format::Entry& entry);
    void add(const format::Entry& entry, const read::Block& block);

    /// Collective. Runs `step`, which may call `add`, on each errand, and passes the IDs on.
    void collect(const std::vector<Errand>& errands,
                 const std::function<void(const Errand&)>& step);

    /// Collective, after `collect`. Makes one table for each host.
    IdTable finish();

private:
    using BatchAndPart = std::pair<std::uint64_t, std::uint64_t>;
    struct Hash {
        std::size_t operator()(const BatchAndPart& key) const {
            return 1000003 * key.first + key.second;
        }
    };

    Group& group_;
    const Layout& layout_;
    IdParts dealing_;
    std::uint64_t early_batch_ = 0;
    Mail outgoing_;
    RunSieve sieve_;
    std::vector<IdRun> block_runs_;
    std::unordered_map<BatchAndPart, IdCollector, Hash> parts_;  ///< This rank's.
};

}  // namespace hlog::write
