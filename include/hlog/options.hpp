#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <hlog/attributes.hpp>
#include <hlog/export.hpp>
#include <hlog/precision.hpp>

namespace hlog {

enum class Mode : std::uint8_t {
    create,   ///< Refuses an existing file.
    replace,  ///< Takes the place of an existing file, once the new log has opened on all ranks.
    resume,   ///< Adds a run to an existing log, closed or not.
    create_or_resume,  ///< For a job that uses one command for its first run and its restarts.
};

/// How ranks claim space in the file. A writer without MPI ignores the choice.
enum class AllocatorKind : std::uint8_t {
    fetch_add,       ///< An atomic counter per host. Never waits for another rank.
    rma,             ///< One counter for all, through `MPI_Fetch_and_op`. A dense file.
    shared_pointer,  ///< `MPI_File_write_shared`. Needs file locks and no window.
};

/// "fetch-add", "rma" or "shared-pointer".
HLOG_API std::string_view to_string(AllocatorKind allocator);

/// The inverse of `to_string`. An unknown name raises an error that lists the known ones.
HLOG_API AllocatorKind parse_allocator(std::string_view name);

/// How blocks are compressed. Each choice is lossless.
enum class Compression : std::uint8_t {
    none,
    fast,   ///< For a running simulation.
    small,  ///< Up to a few percent smaller, in tens of times the time. As fast to read.
};

/// The enumerator's spelling, and its inverse.
HLOG_API std::string_view to_string(Compression compression);
HLOG_API Compression parse_compression(std::string_view name);

/// Who writes the blocks, and how.
enum class Io : std::uint8_t {
    blocking,    ///< The appending thread, through MPI-IO.
    background,  ///< A thread of hlog's own, while the simulation goes on.
    direct,      ///< The same, past the page cache where the file system allows it.
};

/// The enumerator's spelling, and its inverse.
HLOG_API std::string_view to_string(Io io);
HLOG_API Io parse_io(std::string_view name);

/// How a log is written. All ranks pass the same values, but only rank 0's attributes are stored.
struct Options {
    Mode mode = Mode::create;
    /// On resume these add to the log's attributes, and replace those of the same name.
    /// `RunInfo::replaced` keeps the earlier values.
    Attributes attributes{};
    AllocatorKind allocator = AllocatorKind::fetch_add;
    /// Each appender's buffer: 4 KiB to 256 MiB, rounded up to 4 KiB. 0 picks the default.
    std::size_t block_bytes = 0;
    /// What a rank claims at a time: 16 KiB to 1 GiB, rounded up to 4 KiB. 0 picks a whole
    /// number of the file system's stripes.
    std::size_t extent_bytes = 0;
    /// Appenders on each rank.
    std::size_t threads = 1;
    /// If positive, an append flushes when this many seconds have passed since the last flush.
    /// A sleeping thread keeps the time, so that appends stay as fast.
    double flush_interval = 0;
    /// Whether open and close wait for the disk. Turn it off for scratch output only.
    bool sync_on_close = true;
    /// With `Mode::resume`: keeps the batches up to this one, and goes on with the next.
    /// Refused unless every writer that set batches ended this one.
    std::optional<std::uint64_t> rollback_to_batch{};
    /// False for data that does not say how many histories it came from. A resume must repeat it.
    bool histories_known = true;
    /// False for keyless records that do not say which history each belongs to. Only
    /// `append_unnamed` then counts histories. A resume must repeat it.
    bool grouping_known = true;
    /// MPI-IO hints, such as `striping_factor`. Those that the system does not know are skipped.
    std::map<std::string, std::string> hints{};
    /// Only a log that was created with compression can have it. A resume that gives `none` goes
    /// on with the log's choice.
    Compression compression = Compression::none;
    /// Rounds floats before they are stored. A resume that gives none goes on with the log's, and
    /// one that gives another is refused.
    Precision precision{};
    /// For records that were rounded before, as in a copy of a log. Nothing is rounded to it, but
    /// the new log claims no more.
    Precision source_precision{};
    Io io = Io::blocking;
};

}  // namespace hlog
