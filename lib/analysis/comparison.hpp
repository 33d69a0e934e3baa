#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <hlog/diff.hpp>

namespace hlog::analysis {

/// Compares the records of a history of side 0, the first log, with those of one of side 1.
class Comparison {
public:
    using Records = std::span<const std::byte>;

    /// Histories that agree have signatures no further apart than this.
    static constexpr std::uint64_t signature_slack = 5;

    /// With `by_id` the callers pair equal IDs, so the keys are left out.
    Comparison(const Reader& first, const Reader& second, const DiffOptions& options, bool by_id);

    [[nodiscard]] const std::optional<std::string>& schema_difference() const { return schema_; }

    [[nodiscard]] bool agree(Records first, Records second) const;

    /// Sets the records and values of `difference`, and adds to the columns' totals.
    void describe(Records first, Records second, HistoryDifference& difference);

    [[nodiscard]] std::vector<ColumnDifference> differing_columns() const;

    /// A number below 2^63 that sorts a history next to those with the same `seed` that it
    /// agrees with, and seldom next to others.
    [[nodiscard]] std::uint64_t signature(std::size_t side, Records records,
                                          std::uint64_t seed) const;

private:
    struct Pair {
        std::array<Column, 2> columns;
        bool tolerant = false;  ///< Whether `rtol` applies.
        ColumnDifference total{};
        std::uint64_t last_described = 0;
    };

    [[nodiscard]] bool agree(const Pair& pair, const Value& first, const Value& second) const;

    double rtol_;
    std::array<std::size_t, 2> record_bytes_;
    std::optional<std::string> schema_;
    bool same_layout_;
    std::vector<Pair> pairs_;
    std::uint64_t described_ = 0;
};

}  // namespace hlog::analysis
