#include <hlog/statistics.hpp>
#include <hlog/tally.hpp>

#include "analysis/tally/scores.hpp"
#include "model/message.hpp"

namespace hlog {

namespace {

/// The expression for a column, whatever its name.
std::string backquoted(const Reader& reader, const Column& column) {
    analysis::require_numeric(reader, column);
    std::string text = "`";
    for (const char c : column.name) {
        text += c == '`' || c == '\\' ? std::string{'\\', c} : std::string{c};
    }
    return text + '`';
}

}  // namespace

Histogram histogram(const Reader& reader, const Column& column, const Binning& binning,
                    const std::optional<Column>& weight, const Query& query) {
    if (binning.bins && (*binning.bins == 0 || *binning.bins > Binning::most_bins)) {
        raise(*binning.bins == 0 ? ErrorCode::invalid_argument : ErrorCode::limit,
              "a histogram takes 1 to ", Binning::most_bins, " bins, not ", *binning.bins);
    }
    const BinnedTally found =
        tally(reader, {{backquoted(reader, column), binning}},
              {.weight = weight ? backquoted(reader, *weight) : "", .query = query, .threads = 1});
    Histogram result{
        found.sample(), found.axes()[0].binning.edges, {}, found.below(0), found.above(0),
        found.nans(0)};
    for (std::size_t bin = 0; bin < found.size(); ++bin) {
        result.bins.push_back(found.bin(bin));
    }
    return result;
}

}  // namespace hlog
