#include "mpi/allocators.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <new>
#include <optional>

#include "model/message.hpp"
#include "mpi/at_finalize.hpp"
#include "mpi/mpi_file.hpp"

namespace hlog::mpi {
namespace {

/// Keeps each host's counter in a shared-memory window.
class WindowFetchAdd final : public write::FetchAdd {
public:
    explicit WindowFetchAdd(MpiGroup& group) {
        host_ = group.rank();
        hosts_ = group.size();
        MPI_Comm local = MPI_COMM_NULL;
        const int split =
            MPI_Comm_split_type(group.comm(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local);
        // Where there is no shared window, each rank stays a host of its own.
        if (group.max(split == MPI_SUCCESS ? 0 : 1) == 0) {
            share_counter(group, local);
            MPI_Comm_free(&local);
        }
    }

    std::uint64_t claim() override {
        if (free_) {
            free_->check_usable();
        }
        return FetchAdd::claim();
    }

    void close() override {
        if (free_) {
            free_->run();
        }
    }

private:
    void share_counter(MpiGroup& group, MPI_Comm local) {
        int local_rank = 0;
        MPI_Comm_rank(local, &local_rank);
        const bool shares = make_window(local, local_rank == 0);
        const write::Group::Sum leaders = group.sum(local_rank == 0 || !shares ? 1 : 0);
        host_ = leaders.before;
        hosts_ = leaders.total;
        if (shares) {
            check(MPI_Bcast(&host_, 1, MPI_UINT64_T, 0, local), "reach the host's other ranks");
        }
    }

    /// Collective over the host. False, on all its ranks, if they cannot share a counter.
    bool make_window(MPI_Comm local, bool leads) {
        // MPI promises no alignment, but all ranks map the memory at the same offset in a page.
        std::size_t bytes = 2 * sizeof(Counter);
        void* base = nullptr;
        MPI_Aint found_bytes = 0;
        int unit = 0;
        MPI_Win window = MPI_WIN_NULL;
        const bool made =
            MPI_Win_allocate_shared(static_cast<MPI_Aint>(leads ? bytes : 0), 1, MPI_INFO_NULL,
                                    local, static_cast<void*>(&base), &window) == MPI_SUCCESS;
        if (made) {
            MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
        }
        const bool usable = made &&
                            MPI_Win_shared_query(window, 0, &found_bytes, &unit,
                                                 static_cast<void*>(&base)) == MPI_SUCCESS &&
                            std::align(alignof(Counter), sizeof(Counter), base, bytes) != nullptr;
        if (usable && leads) {
            // An atomic store, since no MPI call orders a plain one for the other ranks.
            (new (base) Counter)->store(0);
        }
        int trouble = made ? (usable ? 0 : 1) : 2;
        check(MPI_Allreduce(MPI_IN_PLACE, &trouble, 1, MPI_INT, MPI_MAX, local),
              "reach the host's other ranks");
        if (trouble < 2) {  // A window that only some ranks have cannot be freed.
            free_.emplace(
                [window]() mutable { check(MPI_Win_free(&window), "free the shared window"); });
        }
        if (trouble == 0) {
            counter_ = static_cast<Counter*>(base);
        }
        return trouble == 0;
    }

    std::optional<CollectiveFree> free_;
};

/// One counter on rank 0. Each claim starts the next, so that the answer travels meanwhile.
class Rma final : public write::ExtentAllocator {
public:
    explicit Rma(MpiGroup& group) {
        refuse_confusable_window(group);
        std::uint64_t* counter = nullptr;
        const bool owns = group.rank() == 0;
        const int result = MPI_Win_allocate(owns ? 2 * sizeof *counter : 0, sizeof *counter,
                                            MPI_INFO_NULL, group.comm(), &counter, &window_);
        write::on_all_ranks(group, [&] {
            if (result != MPI_SUCCESS) {
                raise(ErrorCode::unsupported,
                      "the rma allocator needs a window, which this MPI "
                      "cannot make (",
                      error_text(result), "); use fetch-add");
            }
            MPI_Win_set_errhandler(window_, MPI_ERRORS_RETURN);
            if (owns) {
                *counter = 0;
            }
            check(MPI_Win_lock_all(MPI_MODE_NOCHECK, window_), "use the window");
            check(MPI_Win_sync(window_), "use the window");
        });
        // Until the unlock, an unfinished claim may still be answered into `ahead_`.
        free_.emplace([window = window_, answer = ahead_]() mutable {
            const int unlocked = MPI_Win_unlock_all(window);
            check(MPI_Win_free(&window), "free the window");
            check(unlocked, "free the window");
        });
    }

    std::uint64_t claim() override {
        const std::lock_guard one_thread(mutex_);
        const auto lock = gate_.enter();
        free_->check_usable();
        if (!started_) {
            start_claim();
        }
        started_ = false;
        check(MPI_Win_flush(0, window_), "claim space");
        const std::uint64_t claimed = *ahead_;
        start_claim();
        return claimed;
    }

    void close() override { free_->run(); }

private:
    /// Open MPI 4 names a window's shared memory after a number that the parts of a split
    /// communicator have in common. Two logs then share a counter, and the second resets it.
    static void refuse_confusable_window([[maybe_unused]] const MpiGroup& group) {
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
        int world = 0;
        MPI_Comm_size(MPI_COMM_WORLD, &world);
        if (group.size() > 1 && group.size() != static_cast<std::uint64_t>(world)) {
            raise(ErrorCode::unsupported,
                  "before Open MPI 5, the rma allocator is safe only on all ranks of "
                  "MPI_COMM_WORLD; use fetch-add");
        }
#endif
    }

    void start_claim() {
        static constexpr std::uint64_t one = 1;
        check(MPI_Fetch_and_op(&one, ahead_.get(), MPI_UINT64_T, 0, 0, MPI_SUM, window_),
              "claim space");
        started_ = true;
    }

    MPI_Win window_ = MPI_WIN_NULL;
    ThreadGate gate_;
    std::mutex mutex_;
    std::shared_ptr<std::uint64_t> ahead_ = std::make_shared<std::uint64_t>();
    std::optional<CollectiveFree> free_;
    bool started_ = false;
};

class SharedPointer final : public write::FrameAppender {
public:
    SharedPointer(MpiGroup& group, const std::string& name, std::uint64_t start,
                  const Options& options, const write::Sharing& sharing)
        : page_bytes_(sharing.page_bytes) {
        write::on_all_ranks(group, [&] { check_usable(name, sharing); });
        // MPI removes its side file by name, perhaps after the directory has changed.
        std::error_code ignored;
        const std::string absolute = std::filesystem::absolute(name, ignored);
        const std::string& alias = !absolute.empty() && is_plain_path(absolute) ? absolute : name;
        const int opened = MPI_File_open(group.comm(), alias.c_str(), MPI_MODE_RDWR,
                                         Hints(options.hints).get(), &handle_);
        write::on_all_ranks(group, [&] { check(opened, "open the file for all ranks"); });
        MPI_File_set_errhandler(handle_, MPI_ERRORS_RETURN);
        const auto failure = failure_of([&] { seek(group, static_cast<MPI_Offset>(start)); });
        if (failure) {
            MPI_File_close(&handle_);
            raise(*failure);
        }
        free_.emplace([handle = handle_]() mutable { check(MPI_File_close(&handle), "close"); });
    }

    void append(std::span<const std::byte> frame) override {
        const io::SizeLimitGuard guard;
        // The locks behind the pointer belong to the process, so they keep no threads apart.
        const std::lock_guard one_thread(mutex_);
        const auto lock = gate_.enter();
        free_->check_usable();
        Bytes padded;
        if (frame.size() % page_bytes_ != 0) {
            padded.resize(format::round_up(frame.size(), page_bytes_));
            std::copy(frame.begin(), frame.end(), padded.begin());
            frame = padded;
        }
        MPI_Status status;
        errno = 0;
        const int result = MPI_File_write_shared(handle_, frame.data(),
                                                 static_cast<int>(frame.size()), MPI_BYTE, &status);
        check_write(result, status, frame.size(), frame.size(), *probe_);
    }

    void close() override { free_->run(); }

private:
    [[noreturn]] static void refuse(const std::string& need) {
        raise(ErrorCode::unsupported, "the shared-pointer allocator needs ", need,
              "; use fetch-add");
    }

    /// ROMIO ends the job if a lock fails, and both MPIs if their side files' names are too long.
    void check_usable(const std::string& name, const write::Sharing& sharing) {
        if (!is_plain_path(name)) {
            refuse("a path without a colon and of under 200 bytes");
        }
        if (!sharing.locks_reach_ranks) {
            refuse("file locks that all ranks see, which this file system lacks");
        }
        probe_.emplace(name, io::PosixFile::Access::read);
        if (locks_defeat_mpi_io(*probe_)) {
            refuse("an MPI that does not lock the whole file, as Open MPI does on NFS");
        }
    }

    /// Collective. Ranks that disagree on the pointer would overwrite each other's frames, so each
    /// reads it back first. ROMIO opens its side file at a rank's first use, and a rank that does
    /// not find it starts at 0. A FUSE client may go on reading an old value from its cache, locks
    /// or not, so on a remote mount the pointer is moved a few times.
    void seek(MpiGroup& group, MPI_Offset start) {
        const auto require = [](int result) {
            if (result != MPI_SUCCESS) {
                refuse(message("a shared file pointer (", error_text(result), ")"));
            }
        };
        const int trials = page_bytes_ > format::page_bytes ? 4 : 0;
        for (MPI_Offset wanted = start + trials; wanted >= start; --wanted) {
            const int sought = MPI_File_seek_shared(handle_, wanted, MPI_SEEK_SET);
            write::on_all_ranks(group, [&] { require(sought); });
            write::on_all_ranks(group, [&] {
                MPI_Offset position = 0;
                require(MPI_File_get_position_shared(handle_, &position));
                if (position != wanted) {
                    refuse("a file pointer that all ranks share, and this rank has another");
                }
            });
        }
    }

    std::uint64_t page_bytes_;
    MPI_File handle_ = MPI_FILE_NULL;
    std::optional<CollectiveFree> free_;
    std::optional<io::PosixFile> probe_;
    ThreadGate gate_;
    std::mutex mutex_;
};

}  // namespace

std::unique_ptr<write::Allocator> make_allocator(MpiGroup& group, const std::string& name,
                                                 std::uint64_t start, const Options& options,
                                                 const write::Sharing& sharing) {
    if (options.allocator == AllocatorKind::fetch_add) {
        return std::make_unique<WindowFetchAdd>(group);
    }
    write::on_all_ranks(group, [&] {
        if (options.io == Io::direct && options.allocator == AllocatorKind::shared_pointer) {
            raise(ErrorCode::unsupported,
                  "the shared-pointer allocator writes through MPI-IO, so it cannot serve "
                  "io=direct; use fetch-add");
        }
        if (options.io != Io::blocking && !ThreadGate().threads_may_call_at_once()) {
            raise(ErrorCode::unsupported, "with io=", to_string(options.io), ", the ",
                  to_string(options.allocator),
                  " allocator needs MPI_THREAD_MULTIPLE; ask MPI_Init_thread for it, or use "
                  "fetch-add");
        }
        if (options.threads > 1 && !ThreadGate().any_thread_may_call()) {
            raise(ErrorCode::unsupported, "with several threads, the ",
                  to_string(options.allocator),
                  " allocator needs MPI_THREAD_SERIALIZED; ask MPI_Init_thread for it, or use "
                  "fetch-add");
        }
    });
    if (options.allocator == AllocatorKind::rma) {
        return std::make_unique<Rma>(group);
    }
    return std::make_unique<SharedPointer>(group, name, start, options, sharing);
}

}  // namespace hlog::mpi
