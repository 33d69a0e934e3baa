#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <hlog/export.hpp>
#include <hlog/options.hpp>

#include "format/bytes.hpp"
#include "format/file_id.hpp"
#include "io/file.hpp"
#include "write/allocator.hpp"
#include "write/group.hpp"
#include "write/workers.hpp"

namespace hlog::write {

/// What the ranks of a job have found out about the file that they share.
struct Sharing {
    /// A host may write back a whole page of this size, so no two ranks may write to one.
    std::uint64_t page_bytes = format::page_bytes;
    /// Whether the ranks see each other's locks.
    bool locks_reach_ranks = true;
    /// Whether, moreover, the mounts say that any other host sees them.
    bool locks_reach_all_hosts = true;
};

/// All that one rank's writer needs from the world. The defaults are those of a single process on
/// a POSIX file system; the MPI library and the tests override them.
class HLOG_API Backend {
public:
    virtual ~Backend() = default;

    virtual Group& group();

    /// Opens `name` to read and write. With `create`, it must not exist yet.
    virtual std::unique_ptr<io::File> open(const std::string& name, bool create,
                                           const Options& options);

    /// Collective, once all ranks have the file open and rank 0 has locked it. Takes the liveness
    /// lock on the others, and fills in `sharing()`.
    void share(io::File& file);

    [[nodiscard]] const Sharing& sharing() const { return sharing_; }

    /// Opens the existing `name` again, to be written by any thread and without MPI. With `direct`,
    /// past the page cache if that can be done.
    virtual std::unique_ptr<io::File> open_for_threads(const std::string& name, bool direct);

    virtual std::unique_ptr<Workers> make_workers(std::size_t threads, Load load);

    /// A new log is made under a temporary name, which this returns. Raises if `path` cannot
    /// become that log: it exists and `replace` is false, or a job is writing it.
    virtual std::string temporary_name(const std::string& path, bool replace);

    /// Gives the new log its name, atomically.
    virtual void publish(const std::string& temporary, const std::string& path, bool replace);

    /// Raises if the open log no longer has a name.
    virtual void check_not_deleted(const io::File& file);

    virtual void remove(const std::string& temporary) noexcept;

    /// Makes the name `path` survive a power loss.
    virtual void sync_name(const std::string& path);

    /// Collective; succeeds on all ranks or raises on all. Frames start at `start` in `name`.
    virtual std::unique_ptr<Allocator> make_allocator(const std::string& name, std::uint64_t start,
                                                      const Options& options);

    virtual format::FileId new_file_id();

    /// Nanoseconds since 1970.
    virtual std::uint64_t now();

    /// Seconds on a clock that never goes back.
    virtual double elapsed();

    /// Whether a sleeping thread can wait for `elapsed` to pass.
    [[nodiscard]] virtual bool has_real_clock() const { return true; }

private:
    Sharing sharing_;
};

}  // namespace hlog::write
