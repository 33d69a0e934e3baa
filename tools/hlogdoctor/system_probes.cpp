#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include <fmt/format.h>

#include "common/text.hpp"
#include "hlogdoctor/patience.hpp"
#include "hlogdoctor/probes.hpp"

namespace hlog::doctor {

namespace {

bool take_lock(const Stream& stream) {
    struct flock lock {};
    lock.l_type = F_WRLCK;
    lock.l_len = 1;
    return ::fcntl(::fileno(stream.get()), F_OFD_SETLK, &lock) == 0;
}

}  // namespace

Outcome probe_locks(const Settings& settings) {
    const std::filesystem::path path = settings.directory / "locked";
    Stream holder(nullptr, std::fclose);
    Stream rival(nullptr, std::fclose);
    together([&] {
        if (rank() == 0) {
            holder = open_stream(path, "w");
        }
    });
    together([&] { rival = open_stream(path, "r+"); });
    together([&] { check_system(rank() != 0 || take_lock(holder), "no file locks"); },
             ErrorCode::unsupported);
    together(
        [&] {
            if (take_lock(rival)) {
                throw Error(ErrorCode::unsupported, "does not see the lock that rank 0 holds");
            }
            check_system(errno == EAGAIN || errno == EACCES, "no file locks");
        },
        ErrorCode::unsupported);
    return {Verdict::ok, "every rank sees a lock that rank 0 holds"};
}

Outcome probe_windows(const Settings& /*settings*/) {
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Win window = MPI_WIN_NULL;
    int hosts = 0;
    together(
        [&] {
            check_mpi(
                MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host),
                "MPI_Comm_split_type");
            int place = 0;
            MPI_Comm_rank(host, &place);
            hosts = place == 0 ? 1 : 0;
            void* base = nullptr;
            check_mpi(MPI_Win_allocate_shared(8 * hosts, 8, MPI_INFO_NULL, host, &base, &window),
                      "MPI_Win_allocate_shared");
        },
        ErrorCode::unsupported);
    MPI_Win_free(&window);
    MPI_Comm_free(&host);
    MPI_Allreduce(MPI_IN_PLACE, &hosts, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return {Verdict::ok, "ranks share memory, on " + tool::counted(hosts, "host")};
}

Outcome probe_progress(const Settings& /*settings*/) {
    if (ranks() == 1) {
        return {Verdict::skipped, "needs 2 ranks"};
    }
    MPI_Win window = MPI_WIN_NULL;
    together(
        [&] {
            void* base = nullptr;
            check_mpi(MPI_Win_allocate(8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window),
                      "MPI_Win_allocate");
            MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
            check_mpi(MPI_Win_lock_all(MPI_MODE_NOCHECK, window), "MPI_Win_lock_all");
        },
        ErrorCode::unsupported);
    const bool waited = waits_for_rank_0([&] {
        const std::uint64_t one = 1;
        std::uint64_t old = 0;
        check_mpi(MPI_Fetch_and_op(&one, &old, MPI_UINT64_T, 0, 0, MPI_SUM, window),
                  "MPI_Fetch_and_op");
        check_mpi(MPI_Win_flush(0, window), "MPI_Win_flush");
    });
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return waited ? Outcome{Verdict::limited, "MPI_Fetch_and_op waits until its target calls MPI"}
                  : Outcome{Verdict::ok, "MPI_Fetch_and_op completes while its target computes"};
}

Outcome probe_large_transfers(const Settings& settings) {
    constexpr MPI_Offset offset = MPI_Offset{1} << 32;
    time_transfer(settings, settings.transfer_bytes, [&](std::uint64_t size) {
        const int bytes = static_cast<int>(size);
        if (rank() != 0) {
            return;
        }
        // Pages that are only read take no memory.
        const std::unique_ptr<char, void (*)(void*)> data(static_cast<char*>(std::calloc(bytes, 1)),
                                                          std::free);
        check_system(data != nullptr, "cannot allocate the buffer");
        data.get()[bytes - 1] = 'h';
        // From inside the directory, since MPI misreads a path that is long or has a colon.
        std::filesystem::current_path(settings.directory);
        MPI_File file = MPI_FILE_NULL;
        check_mpi(MPI_File_open(MPI_COMM_SELF, "large", MPI_MODE_CREATE | MPI_MODE_RDWR,
                                MPI_INFO_NULL, &file),
                  "MPI_File_open");
        std::filesystem::current_path("..");
        MPI_Status status{};
        const int result = MPI_File_write_at(file, offset, data.get(), bytes, MPI_BYTE, &status);
        check_mpi(MPI_File_close(&file), "MPI_File_close");
        check_mpi(result, "MPI_File_write_at");
        int written = 0;
        MPI_Get_count(&status, MPI_BYTE, &written);
        const Stream stream = open_stream(settings.directory / "large", "r");
        if (written != bytes || ::fseeko(stream.get(), offset + bytes - 1, SEEK_SET) != 0 ||
            std::fgetc(stream.get()) != 'h') {
            throw Error(ErrorCode::io, fmt::format("MPI reports {} of {} bytes written, and the "
                                                   "last is not in its place",
                                                   written, bytes));
        }
    });
    return {Verdict::ok, fmt::format("{} in one call, at an offset of 4 GiB",
                                     tool::counted(settings.transfer_bytes, "byte"))};
}

}  // namespace hlog::doctor
