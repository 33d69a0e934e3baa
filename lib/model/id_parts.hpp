#pragma once

// Sets of IDs too large to take one by one, or to hold in one place. Long runs stay runs. All
// other IDs are dealt to parts, and each part is collected by itself.

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "model/id_set.hpp"
#include "model/rotation.hpp"

namespace hlog {

/// Deals IDs to parts, in groups of 65,536 neighbours. A part numbers its own IDs anew, without
/// the gaps that the other parts leave, so that dense IDs stay dense.
class IdParts {
public:
    explicit IdParts(std::uint64_t count) : rotation_{count} {}

    [[nodiscard]] std::uint64_t count() const { return rotation_.hands; }

    [[nodiscard]] std::uint64_t part_of(std::uint64_t id) const {
        return rotation_.hand_of(id / group);
    }

    /// The number of `id` within its part.
    [[nodiscard]] std::uint64_t local(std::uint64_t id) const {
        return id / group / count() * group + id % group;
    }

    [[nodiscard]] std::uint64_t id_at(std::uint64_t part, std::uint64_t local) const {
        return rotation_.item_of(part, local / group) * group + local % group;
    }

    static constexpr std::uint64_t group = 1 << 16;

private:
    Rotation rotation_;
};

/// A long run of IDs in one batch. They sort so that those which may overlap or join are adjacent.
struct LongRun {
    std::uint64_t batch = 0;
    std::uint64_t stride = 1;
    std::uint64_t residue = 0;
    std::uint64_t first = 0;
    std::uint64_t last = 0;

    [[nodiscard]] IdRun ids() const { return {first, stride, (last - first) / stride + 1}; }

    auto operator<=>(const LongRun&) const = default;  // NOLINT(modernize-use-nullptr)
};

using BatchRunVisitor = std::function<void(std::uint64_t batch, const IdRun& run)>;

/// Sorts `runs`, and joins those of one stride that touch. What two had in common goes to
/// `overlap`.
void join(std::vector<LongRun>& runs, const BatchRunVisitor& overlap = {});

/// `runs` have been joined. Takes a binary search for each stride that the batch has.
bool contains(std::span<const LongRun> runs, std::uint64_t batch, std::uint64_t id);

/// Visits `run` in pieces, each within one group of `IdParts`.
void cut_into_groups(std::uint64_t batch, IdRun run, const BatchRunVisitor& visit);

/// Joins the runs that it is given where they follow on, and then parts the long from the short.
class RunSieve {
public:
    static constexpr std::uint64_t shortest_long_run = 1024;

    /// The short runs go to `scattered`, cut into groups.
    explicit RunSieve(BatchRunVisitor scattered) : scattered_(std::move(scattered)) {}

    void add(std::uint64_t batch, const IdRun& run);

    /// Passes on the run that is still being lengthened.
    void flush();

    std::vector<LongRun> long_runs;

private:
    BatchRunVisitor scattered_;
    std::uint64_t batch_ = 0;
    IdRun open_{0, 0, 0};
};

}  // namespace hlog
