#include "mpi/mpi_file.hpp"

#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>

#include "model/message.hpp"

namespace hlog::mpi {
namespace {

// Above 2 GiB some MPIs abort, and others stop silently.
constexpr std::size_t largest_transfer = std::size_t{1} << 30;

}  // namespace

bool is_plain_path(const std::string& name) {
    return name.size() < 200 && name.find(':') == std::string::npos;
}

void check_write(int result, const MPI_Status& status, std::size_t bytes, int descriptor) {
    const int number = errno;
    int count = 0;
    if (result == MPI_SUCCESS && MPI_Get_count(&status, MPI_BYTE, &count) == MPI_SUCCESS &&
        static_cast<std::size_t>(count) == bytes) {
        return;
    }
    // On a full disk some MPIs report success and a short count, and most lose the cause.
    struct statvfs disk {};
    if (number == ENOSPC || number == EDQUOT || number == EFBIG) {
        io::raise_errno(number, "write");
    }
    if (::fstatvfs(descriptor, &disk) == 0 && disk.f_blocks != 0 &&
        disk.f_bavail * disk.f_frsize < bytes) {
        io::raise_errno(ENOSPC, "write");
    }
    check(result, "write");
    raise(ErrorCode::io, "cannot write: MPI wrote ", count, " of ", bytes,
          " bytes; check the disk, the quota and the file-size limit");
}

void MpiFile::create(const std::string& name, const Options& options) {
    if (options.hints.empty() || !is_plain_path(name)) {
        PosixFile(name, Access::create).close();
        return;
    }
    MPI_File handle = MPI_FILE_NULL;
    check(
        MPI_File_open(MPI_COMM_SELF, name.c_str(), MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL,
                      Hints(options.hints).get(), &handle),
        "create the file");
    check(MPI_File_close(&handle), "create the file");
}

MpiFile::MpiFile(const std::string& name, const Options& options)
    : PosixFile(name, Access::update) {
    const std::string alias = is_plain_path(name) ? name : message("/proc/self/fd/", descriptor());
    check(MPI_File_open(MPI_COMM_SELF, alias.c_str(), MPI_MODE_RDWR, Hints(options.hints).get(),
                        &handle_),
          "open the file with MPI-IO");
    MPI_File_set_errhandler(handle_, MPI_ERRORS_RETURN);
}

MpiFile::~MpiFile() {
    if (handle_ != MPI_FILE_NULL && gate_.this_thread_may_call()) {
        const auto lock = gate_.enter();
        MPI_File_close(&handle_);
    }
}

void MpiFile::write(std::uint64_t offset, std::span<const std::byte> bytes) {
    if (!gate_.this_thread_may_call()) {
        PosixFile::write(offset, bytes);
        return;
    }
    const io::SizeLimitGuard guard;
    const auto lock = gate_.enter();
    for (std::size_t at = 0; at < bytes.size(); at += largest_transfer) {
        const std::size_t count = std::min(largest_transfer, bytes.size() - at);
        MPI_Status status;
        errno = 0;
        const int result =
            MPI_File_write_at(handle_, static_cast<MPI_Offset>(offset + at), &bytes[at],
                              static_cast<int>(count), MPI_BYTE, &status);
        check_write(result, status, count, descriptor());
    }
}

void MpiFile::close() {
    const int result = is_running() ? MPI_File_close(&handle_) : MPI_SUCCESS;
    handle_ = MPI_FILE_NULL;
    PosixFile::close();
    check(result, "close");
}

}  // namespace hlog::mpi
