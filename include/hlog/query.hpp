#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace hlog {

/// The numbers from `first` to `last`, both included. `Range{7}` is just 7.
struct Range {
    std::uint64_t first = 0;
    std::uint64_t last = first;

    [[nodiscard]] constexpr bool contains(std::uint64_t value) const {
        return first <= value && value <= last;
    }
};

/// Part `index` of `count`. Parts hold about equal numbers of records, and each history
/// lies whole in exactly one. The histories that have no record are dealt in proportion to the
/// records, wherever the log stores them.
struct Share {
    std::uint64_t index = 0;
    std::uint64_t count = 1;
};

enum class Order : std::uint8_t {
    stored,  ///< By run, rank, thread and block; within a block, by key. The fastest.
    batch,   ///< By batch, then as stored.
    key,     ///< By batch, then by key, then as stored.
};

/// What to read. The members apply in the order in which they are listed.
struct Query {
    /// IDs compare as unsigned, whatever the key's type. Refused for a log without a key.
    std::optional<Range> history{};
    std::optional<Range> batch{};
    std::optional<Range> rank{};
    Share share{};
    /// Keeps the records for which this C-like expression holds. Empty keeps all.
    std::string where{};
    Order order = Order::stored;
    /// Rows to pass over and to deliver. These may cut through a history.
    std::uint64_t skip = 0;
    std::optional<std::uint64_t> limit{};
    /// Whether chunks also list the selected histories that have no record, or none left after
    /// `where`. Refused with `Order::key`, `skip` or `limit`.
    bool empty_histories = false;
    /// What `Order::key` may use, 1 MiB at least. Past it, sorted runs go to files in `TMPDIR`.
    std::size_t memory_bytes = std::size_t{256} << 20;
    /// Whether a scan watches for repeated IDs; see `Scan::batch_with_repeats`.
    bool find_repeats = false;
};

}  // namespace hlog
