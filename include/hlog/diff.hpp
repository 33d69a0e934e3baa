#pragma once

/// Compares the histories of two logs, whatever their order, writers and blocks.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <hlog/export.hpp>
#include <hlog/query.hpp>
#include <hlog/reader.hpp>
#include <hlog/schema.hpp>

namespace hlog {

struct DiffOptions {
    /// Floats agree if |a - b| <= rtol * max(|a|, |b|); from 0 up to, but not including, 1.
    /// At 0, -0.0 differs from 0.0. NaNs always agree with each other. All else must be equal.
    double rtol = 0;
    /// Fields or columns that both logs must have. The others are then ignored, in the schemas
    /// too. By default, every column that both have is compared.
    std::vector<std::string> fields{};
    /// Selects from both logs, and gives the memory budget. Its order is ignored; a share, `skip`
    /// and `limit` are refused.
    Query query{};
};

/// In this and the following, an array holds the first log's item and then the second's.
struct ValueDifference {
    std::uint64_t record = 0;  ///< Within the history, from 0.
    std::array<const Column*, 2> columns{};
    std::array<Value, 2> values{};
};

struct HistoryDifference {
    std::uint64_t batch = 0;
    std::optional<std::uint64_t> id{};  ///< Absent unless both logs have a key.
    /// Without an ID: its first row among those selected, in `Order::batch`.
    std::uint64_t row = 0;
    std::array<std::uint64_t, 2> records{};  ///< 0 in a log that has no record of it.
    /// The first difference in each column, in the records that both have; earliest first.
    std::vector<ValueDifference> values{};
    std::string table{};  ///< Empty unless several tables are compared.
};

struct ColumnDifference {
    std::string name;
    std::uint64_t values = 0;  ///< That differ.
    /// The greatest |a - b| / max(|a|, |b|), if any of them are finite numbers.
    std::optional<double> largest_relative{};
};

struct Diff {
    std::optional<std::string> schema{};  ///< The first difference, as `Schema::difference`.
    std::array<std::uint64_t, 2> records{};
    std::array<std::optional<std::uint64_t>, 2> histories{};  ///< Finished, empty ones included.
    /// These three count histories that have records, once for each table in which they have.
    std::uint64_t equal = 0;
    std::uint64_t changed = 0;
    std::array<std::uint64_t, 2> only_in{};
    std::vector<ColumnDifference> columns{};  ///< Those that differ.

    [[nodiscard]] bool same() const {
        return !schema && histories[0] == histories[1] && changed + only_in[0] + only_in[1] == 0;
    }
};

using DiffVisitor = std::function<void(const HistoryDifference&)>;

/// Pairs histories by batch and ID, and calls `visit` for each that differs; its argument is
/// valid during the call. Attributes and runs are not compared.
///
/// Where an ID repeats, or a log has no key, histories are paired by content, through files in
/// `TMPDIR`; if a log's grouping is unknown, records are. With an `rtol` so wide that a history
/// agrees with several others, that pairing may miss a match, but it never invents one.
///
/// Logs of several tables are compared table by table, and the counts added up. Columns are then
/// named as in "hits.E". `where` is for the first table, and `fields` makes that the only one.
HLOG_API Diff diff(const Reader& first, const Reader& second, const DiffOptions& options = {},
                   const DiffVisitor& visit = {});

}  // namespace hlog
