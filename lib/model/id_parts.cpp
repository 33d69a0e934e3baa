#include "model/id_parts.hpp"

#include <algorithm>

namespace hlog {

void join(std::vector<LongRun>& runs, const BatchRunVisitor& overlap) {
    std::sort(runs.begin(), runs.end());
    std::size_t kept = 0;
    for (const LongRun& run : runs) {
        LongRun& before = runs[kept == 0 ? 0 : kept - 1];
        if (kept == 0 || before.batch != run.batch || before.stride != run.stride ||
            before.residue != run.residue ||
            (run.first > before.last && run.first - before.last != run.stride)) {
            runs[kept++] = run;
            continue;
        }
        if (overlap && run.first <= before.last) {
            overlap(run.batch, clip(run.ids(), {run.first, before.last}));
        }
        before.last = std::max(before.last, run.last);
    }
    runs.resize(kept);
}

bool contains(std::span<const LongRun> runs, std::uint64_t batch, std::uint64_t id) {
    const auto after = [&runs](auto from, const LongRun& key) {
        return std::upper_bound(from, runs.end(), key);
    };
    for (auto at = after(runs.begin(), {batch, 0}); at != runs.end() && at->batch == batch;) {
        const std::uint64_t stride = at->stride;
        const std::uint64_t residue = id % stride;
        const auto next = after(at, {batch, stride, residue, id, UINT64_MAX});
        if (next != at && next[-1].residue == residue && id <= next[-1].last) {
            return true;
        }
        at = after(next, {batch, stride, UINT64_MAX});
    }
    return false;
}

void cut_into_groups(std::uint64_t batch, IdRun run, const BatchRunVisitor& visit) {
    while (run.count != 0) {
        const std::uint64_t room = IdParts::group - 1 - run.first % IdParts::group;
        const std::uint64_t count = run.stride == 0 ? run.count
                                    : run.stride > room
                                        ? 1
                                        : std::min(run.count, room / run.stride + 1);
        visit(batch, {run.first, run.stride, count});
        run.first += count * run.stride;
        run.count -= count;
    }
}

void RunSieve::add(std::uint64_t batch, const IdRun& run) {
    if (open_.count == 0 || batch != batch_ || !extend(open_, run)) {
        flush();
        batch_ = batch;
        open_ = run;
    }
}

void RunSieve::flush() {
    if (open_.count >= shortest_long_run && open_.stride != 0) {
        long_runs.push_back(
            {batch_, open_.stride, open_.first % open_.stride, open_.first, last_id(open_)});
    } else {
        cut_into_groups(batch_, open_, scattered_);
    }
    open_.count = 0;
}

}  // namespace hlog
