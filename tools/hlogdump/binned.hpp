#pragma once

/// The tallies of --hist and --total, with what it takes to show them.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <hlog/tally.hpp>

#include "hlogdump/commands.hpp"
#include "hlogdump/plot.hpp"
#include "hlogdump/quantity.hpp"

namespace hlog::dump {

struct BinnedAxis {
    Quantity quantity;
    Scaling scaling = Scaling::none;
    std::vector<double> edges{};
    bool logarithmic = false;  ///< How it is drawn.
    /// If each bin holds one integer: its name, terminal-safe. Empty for a value that was not
    /// asked for and that no record has.
    std::vector<std::string> names{};

    [[nodiscard]] std::size_t bins() const { return edges.empty() ? 0 : edges.size() - 1; }
};

/// The tally of one log.
struct Binned {
    Reader reader;
    BinnedTally tally;
    std::vector<BinnedAxis> axes;
    std::optional<Quantity> weight;

    /// Which bin of `axis` the tally's bin `index` lies in.
    [[nodiscard]] std::size_t place(std::size_t index, std::size_t axis) const;

    [[nodiscard]] bool scaled() const;

    /// What --scale divides a bin by. Absent where that is infinite or 0.
    [[nodiscard]] std::optional<double> divisor(std::size_t index) const;

    /// A bin per history, or its sum if N is unknown, over its divisor.
    [[nodiscard]] Estimate estimate(std::size_t index) const;

    /// "record" or "history", with a number before it.
    [[nodiscard]] std::string counted(std::uint64_t count) const;

    /// These three are terminal-safe: "wgt per history in each bin"; what was tallied; and a
    /// sentence for each thing that the bins do not show.
    [[nodiscard]] std::string value_label() const;
    [[nodiscard]] std::string counts() const;
    [[nodiscard]] std::vector<std::string> notes() const;

    /// Those of `notes` that tell what is in no bin.
    [[nodiscard]] std::vector<std::string> outside() const;
};

/// Tallies each log, all in the same bins.
std::vector<Binned> tally_logs(const std::vector<Reader>& readers, const Request& request);

}  // namespace hlog::dump
