#pragma once

/// What a reader tells about a log, apart from its records.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/export.hpp>
#include <hlog/options.hpp>
#include <hlog/query.hpp>
#include <hlog/schema.hpp>

namespace hlog {

enum class State : std::uint8_t {
    closed,    ///< Every run has its footer.
    unclosed,  ///< The last run is still going, or was killed. Its tail may be missing.
    damaged,   ///< Something that was committed is missing or fails its checks.
};

/// "closed", "unclosed" or "damaged".
HLOG_API std::string_view to_string(State state);

/// Whether a job is writing a log, as far as the file system's locks tell.
enum class Liveness : std::uint8_t { alive, gone, unknown };

struct Counts {
    std::uint64_t records = 0;
    /// Finished histories, empty ones included: what to divide a tally by. Absent if unknown.
    std::optional<std::uint64_t> histories{};
    /// The blocks that the index selects, before `where`, `skip` and `limit`.
    std::uint64_t blocks = 0;
};

/// One open-to-close of a log.
struct RunInfo {
    enum class End : std::uint8_t { unclosed, closed, recovered };

    End end = End::unclosed;
    std::uint64_t ranks = 1;
    std::uint64_t threads = 1;
    AllocatorKind allocator = AllocatorKind::fetch_add;
    std::uint64_t started = 0;  ///< Nanoseconds since 1970, UTC.
    std::uint64_t ended = 0;    ///< Likewise; 0 while unclosed.
    std::optional<std::uint64_t> rollback_to_batch{};
    std::uint64_t torn_blocks = 0;  ///< Begun but not completed before a crash, and dropped.
    Attributes replaced{};  ///< The earlier values of those to which this run gave other ones.
    Io io = Io::blocking;   ///< As it was used.
    bool direct_refused = false;  ///< `Io::direct` was chosen, and the file system refused it.
};

/// Where a run that resumes a log would start.
struct ResumePoint {
    /// The first batch that may be incomplete.
    std::uint64_t batch = 0;
    /// A rollback may keep the batches below this one.
    std::uint64_t ended = 0;
};

/// The least and the greatest value of a column, NaNs aside. With no value, `min` > `max`.
struct Bounds {
    Value min;
    Value max;
};

struct BlockInfo {
    std::uint64_t run = 0;
    std::uint64_t rank = 0;
    std::uint64_t thread = 0;
    std::uint64_t sequence = 0;  ///< Counts its writer's blocks, from 1.
    std::uint64_t batch = 0;
    std::uint64_t offset = 0;  ///< Of its first frame.
    std::uint64_t bytes = 0;   ///< Of its payload, as stored.
    std::uint64_t records = 0;
    std::uint64_t histories = 0;
    std::optional<Range> ids{};    ///< Empty histories included.
    std::vector<Bounds> bounds{};  ///< One for each of `Schema::bounded_columns()`.
};

/// What one column, or one long array, takes.
struct ColumnSize {
    std::string name;
    std::uint64_t raw_bytes = 0;
    std::uint64_t stored_bytes = 0;
};

struct Damage {
    /// Says what is wrong and where, with the writer and the IDs if they are known.
    std::string message;
    /// False if all that the damaged bytes held was found elsewhere in the file.
    bool loses_data = true;
    /// The lost block, if it could be identified.
    std::optional<BlockInfo> block{};
};

/// A history that the log holds more than once.
struct RepeatedId {
    std::uint64_t batch = 0;
    std::uint64_t id = 0;
};

struct Verification {
    State state = State::closed;
    Counts counts{};  ///< Of what is intact.
    std::vector<Damage> damage{};
    std::uint64_t repeats = 0;           ///< Histories whose batch and ID occurred before.
    std::vector<RepeatedId> repeated{};  ///< The first 100 such identities.
};

}  // namespace hlog
