#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/error.hpp>
#include <hlog/export.hpp>
#include <hlog/history_walk.hpp>
#include <hlog/info.hpp>
#include <hlog/query.hpp>
#include <hlog/record.hpp>
#include <hlog/scan.hpp>
#include <hlog/schema.hpp>

namespace hlog {

namespace detail {
class Source;
struct ReaderAccess;
}  // namespace detail

enum class OnDamage : std::uint8_t {
    raise,  ///< The call that meets lost data raises `ErrorCode::damaged`.
    skip,   ///< Lost blocks leave the results and the counts, and `damage()` lists them.
};

struct ReadOptions {
    OnDamage on_damage = OnDamage::raise;
    /// Whether to check the checksums of records. Those of all else are always checked.
    bool checksums = true;
};

struct VerifyOptions {
    /// What the search for repeated IDs may use, 1 MiB at least. Past it, IDs go to a file in
    /// `TMPDIR`. Each thread also holds a block.
    std::size_t memory_bytes = std::size_t{256} << 20;
    /// 0 picks one for each 16 MiB of the log, up to the processors that are there and to 16.
    std::size_t threads = 0;
};

/// Reads a log, closed or not, without MPI. Never changes the file.
///
/// Any number of threads may use the const calls at once. Copies share the open file, what
/// `refresh` takes in, and what has been learnt about damage.
///
/// In a log of several tables, the calls that deal in records see the first. `table` gives another.
class HLOG_API Reader {
public:
    explicit Reader(const std::filesystem::path& path, const ReadOptions& options = {});
    explicit Reader(std::shared_ptr<detail::Source> source);

    [[nodiscard]] const std::string& path() const;

    /// The log's fields, packed.
    [[nodiscard]] const Schema& schema() const;

    /// The log's tables, packed. One that was given no name is called "records".
    [[nodiscard]] TableSchemas tables() const;

    /// A reader that sees the log as if it had only this table: the same histories, of which some
    /// may have no record here. It shares with this reader what a copy would.
    [[nodiscard]] Reader table(std::string_view name) const;

    /// Those of all runs; a later run's replace those of the same name.
    [[nodiscard]] Attributes attributes() const;

    /// Oldest first.
    [[nodiscard]] std::vector<RunInfo> runs() const;

    /// Covers the damage met so far. For a log that release 1.0 closed, reads its frame headers.
    [[nodiscard]] ResumePoint resume_point() const;

    /// False if the log does not say which records belong to one history.
    [[nodiscard]] bool grouping_known() const;

    /// What the log was created with.
    [[nodiscard]] Compression compression() const;

    /// The bits that its floats have kept, at the least. Lists only the fields that lost some.
    [[nodiscard]] Precision precision() const;

    /// These two cover the damage met so far. `verify` looks for all of it.
    [[nodiscard]] State state() const;
    [[nodiscard]] std::vector<Damage> damage() const;

    /// The records that `query` selects, and the finished histories that they stand for. `where`
    /// leaves the histories as they are; `skip` and `limit` make them unknown. Uses the index
    /// alone where it can, so after a scan it also reflects the blocks which that scan dropped.
    [[nodiscard]] Counts count(const Query& query = {}) const;

    /// The bounds of each of `schema().bounded_columns()` over the whole log, from the index.
    [[nodiscard]] std::vector<Bounds> bounds() const;

    /// Visits, in stored order, the blocks that may hold what `query` selects.
    void blocks(const std::function<void(const BlockInfo&)>& visit, const Query& query = {}) const;

    /// What each column takes in those blocks. Where a block is compressed by rows, its bytes are
    /// shared out by the columns' widths.
    [[nodiscard]] std::vector<ColumnSize> column_sizes(const Query& query = {}) const;

    /// The selected records, packed, a chunk at a time.
    [[nodiscard]] Scan scan(const Query& query = {}) const;

    /// The same, for a caller that looks only at `columns`, which are of `schema()`. In a
    /// compressed log the others need not be decoded, and their bytes then mean nothing.
    [[nodiscard]] Scan scan(const Query& query, std::span<const Column> columns) const;

    /// The selected records as a described struct. `Converter` says which structs fit.
    template <class T>
    [[nodiscard]] Records<T> records(const Query& query = {}) const {
        const Schema layout = schema_of<T>();
        return Records<T>(scan_for(layout, query), converter_to(layout));
    }

    /// The records with this ID, in every batch, in stored order.
    template <class T>
    [[nodiscard]] std::vector<T> history(std::uint64_t id) const {
        std::vector<T> found;
        for (const T& record : records<T>({.history = Range{id}})) {
            found.push_back(record);
        }
        return found;
    }

    /// The selected histories, empty ones included, each with its rows in all tables. Shares are
    /// even in histories. `where` drops rows of `where_table`, by default the first. Refuses
    /// `Order::key`, `skip` and `limit`, and a log whose grouping is unknown.
    [[nodiscard]] HistoryWalk histories(const Query& query = {},
                                        std::string_view where_table = {}) const;

    /// Fills `out` with selected records laid out as `layout`, and returns how many. Stops
    /// when `out` is full.
    [[nodiscard]] std::uint64_t read(const Schema& layout, std::span<std::byte> out,
                                     const Query& query = {}) const;

    /// The rows that a history occupies in the whole log in `order`: `Order::stored` or
    /// `Order::key`. Several if its ID repeats; none if it has no record.
    [[nodiscard]] std::vector<Range> locate(std::uint64_t batch, std::uint64_t id,
                                            Order order = Order::stored) const;

    /// 32 hex digits that depend on the selected histories alone, not on how they were written.
    /// It covers all tables. With several, `query` is as for `histories`, but for its order.
    [[nodiscard]] std::string digest(const Query& query = {}) const;

    /// Reads the whole log and checks every rule of the format. Reports damage; never raises it.
    /// Its count of records is that in all of `tables()`.
    [[nodiscard]] Verification verify(const VerifyOptions& options = {}) const;

    /// Takes in what has been written since opening or the last refresh. Scans that are under
    /// way do not see it, except those from `follow`.
    void refresh();

    /// As `scan`, but after the end `next()` goes on with what `refresh` has found, so that each
    /// history comes once. Refuses shares, `find_repeats` and any order but `Order::stored`.
    [[nodiscard]] Scan follow(const Query& query = {}) const;

    /// Ask before `refresh`: if the writer was gone by then, nothing more will come.
    [[nodiscard]] Liveness writer() const;

private:
    friend struct detail::ReaderAccess;

    [[nodiscard]] Converter converter_to(const Schema& layout) const;
    /// As `scan`, for a caller that converts the records to `layout`.
    [[nodiscard]] Scan scan_for(const Schema& layout, const Query& query) const;

    std::shared_ptr<detail::Source> source_;
    std::optional<std::size_t> table_;  ///< Set by `table`.
};

}  // namespace hlog
