#pragma once

/// Tallies of a log on up to four axes, with Monte Carlo standard errors.
///
///     const BinnedTally map = tally(log, {{"E", {.edges = groups}}, {"r[2]", {.bins = 40}}},
///                                   {.weight = "wgt", .query = {.where = "cell == 2"}});

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <hlog/export.hpp>
#include <hlog/query.hpp>
#include <hlog/reader.hpp>
#include <hlog/statistics.hpp>

namespace hlog {

namespace analysis {
class TallyJob;
struct TallySums;
}  // namespace analysis

struct Axis {
    std::string expression;  ///< In the language of `Query::where`.
    Binning binning{};
};

enum class ErrorsOver : std::uint8_t {
    histories,  ///< For independent histories, as in a fixed-source run.
    batches,    ///< From the spread of the batches' means, as in an eigenvalue run.
};

struct TallyOptions {
    std::string weight{};  ///< An expression; 1 if empty. What has no finite weight is left out.
    Query query{};
    ErrorsOver errors = ErrorsOver::histories;
    /// 0 picks one for each 16 MiB of records, up to the processors that are there and to 16.
    std::size_t threads = 0;
    /// A tally whose sums would take more bytes is refused before it starts. 0 stands for half of
    /// the machine's memory, which the ranks of `mpi::tally` on one host divide.
    std::size_t memory_limit = 0;
};

/// The result of `tally`.
class HLOG_API BinnedTally {
public:
    /// Each has `Binning::edges` in place of its bins and limits. They are empty if there were
    /// neither limits nor values to take them from.
    [[nodiscard]] const std::vector<Axis>& axes() const;
    [[nodiscard]] const std::string& weight() const;
    [[nodiscard]] ErrorsOver errors() const;

    /// Whether it counts each history once, empty ones too, and not each record. `Tally::records`
    /// and `Sample::records` are then numbers of histories.
    [[nodiscard]] bool counts_histories() const;

    /// What was selected, in the bins or not.
    [[nodiscard]] Sample sample() const;

    /// The number of bins: 1 without axes.
    [[nodiscard]] std::size_t size() const;

    /// Bins are numbered in C order: the last axis runs fastest.
    [[nodiscard]] Tally bin(std::size_t index) const;

    /// All that is in no bin.
    [[nodiscard]] Tally outside() const;

    /// What misses the bins of one axis, wherever it lies on the others.
    [[nodiscard]] Tally below(std::size_t axis) const;
    [[nodiscard]] Tally above(std::size_t axis) const;
    [[nodiscard]] Tally nans(std::size_t axis) const;

    /// Adds a tally of other histories. Refuses one with other axes, weight, filter, units or
    /// errors.
    BinnedTally& operator+=(const BinnedTally& other);
    friend BinnedTally operator+(BinnedTally a, const BinnedTally& b) { return a += b; }

    /// For sending it to another process.
    [[nodiscard]] std::vector<std::byte> to_bytes() const;
    static BinnedTally from_bytes(std::span<const std::byte> bytes);

private:
    friend class analysis::TallyJob;
    explicit BinnedTally(std::shared_ptr<analysis::TallySums> sums);

    std::shared_ptr<analysis::TallySums> sums_;  ///< Copies share it until one is added to.
};

/// Sums the weight of what `options.query` selects, in the bins of up to `limits::axes` axes.
///
/// If the axes and the weight use a function of whole histories, such as `sum(dE)`, and no field
/// outside one, the tally counts histories. Its filter must then be of whole histories too.
HLOG_API BinnedTally tally(const Reader& reader, std::vector<Axis> axes,
                           const TallyOptions& options = {});

}  // namespace hlog
