#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <hlog/tally.hpp>

#include "analysis/tally/sums.hpp"
#include "read/open/table_source.hpp"
#include "read/query/filter/expression.hpp"

namespace hlog::analysis {

/// A tally in its two steps, between which ranks can agree on the limits.
class HLOG_API TallyJob {
public:
    /// Refuses what cannot be tallied, without reading a record. `sharers` is the number of ranks
    /// that draw on this machine's memory.
    TallyJob(const Reader& reader, std::vector<Axis> axes, TallyOptions options,
             std::size_t sharers = 1);

    /// The blocks that shares are cut from, lost ones included.
    [[nodiscard]] std::uint64_t blocks_seen() const;

    /// Whether `find_limits` has to read the log.
    [[nodiscard]] bool needs_limits() const;

    /// For each axis, the least and the greatest value that it could bin, if it needs them.
    [[nodiscard]] std::vector<Binning::Limits> find_limits() const;

    [[nodiscard]] BinnedTally run(const std::vector<Binning::Limits>& limits) const;

private:
    /// Those of the axes, and then of the weight if there is one.
    [[nodiscard]] std::vector<read::Expression> compile() const;

    void choose_items(const std::vector<read::Expression>& expressions);
    void choose_threads(std::size_t sharers);

    /// Of the fields that the axes, the weight and the filter read.
    [[nodiscard]] Units units() const;

    Reader reader_;
    read::TableSource source_;
    std::vector<Axis> axes_;
    TallyOptions options_;
    read::filter::Each each_ = read::filter::Each::record;
    std::size_t threads_ = 1;
};

}  // namespace hlog::analysis
