#include "mpi/mpi_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "io/scratch.hpp"
#include "model/message.hpp"

namespace hlog::mpi {
namespace {

#ifdef OPEN_MPI
constexpr bool is_open_mpi = true;
#else
constexpr bool is_open_mpi = false;
#endif

// Above 2 GiB some MPIs abort, and others stop silently.
constexpr std::size_t largest_transfer = std::size_t{1} << 30;

/// A short path without a colon to whatever `descriptor` has open.
std::string alias_of(int descriptor) {
    return message("/proc/self/fd/", descriptor);
}

void create_with_hints(const std::string& name, const Hints& hints) {
    MPI_File handle = MPI_FILE_NULL;
    // Not MPI_MODE_EXCL: to stripe a file on Lustre, OMPIO creates it and then opens it with this
    // mode. The name is random, so nobody else has it.
    constexpr int mode = MPI_MODE_RDWR | MPI_MODE_CREATE;
    check(MPI_File_open(MPI_COMM_SELF, name.c_str(), mode, hints.get(), &handle),
          "create the file");
    check(MPI_File_close(&handle), "create the file");
}

/// NFS may report a full disk or quota only at a sync or a close, and MPI then loses the cause.
/// `errno` must have been cleared before the call that gave `result`.
void check_space(int result, const char* action) {
    if (const int number = errno; result != MPI_SUCCESS && (number == ENOSPC || number == EDQUOT)) {
        io::raise_errno(number, action);
    }
}

std::uint64_t hinted_stripe(const Options& options) {
    std::uint64_t bytes = 0;
    if (const auto hint = options.hints.find("striping_unit"); hint != options.hints.end()) {
        std::from_chars(hint->second.data(), hint->second.data() + hint->second.size(), bytes);
    }
    return bytes;
}

/// At each open, OMPIO creates, locks and removes NAME.locktest.RANK, and on `MPI_COMM_SELF` every
/// process is rank 0. So each gives it a name of its own for the file: a link in `directory`.
/// Returns `name` if that cannot be made.
std::string private_name(const std::string& name, std::optional<io::ScratchDirectory>& directory) {
    if (failure_of([&] { directory.emplace(); })) {
        return name;
    }
    // OMPIO also names a semaphore, which the whole host sees, after the path's last part.
    const std::filesystem::path unique = (*directory / "").parent_path().filename();
    const std::string link = *directory / unique.c_str();
    std::error_code error;
    std::filesystem::create_symlink(std::filesystem::absolute(name, error), link, error);
    return !error && is_plain_path(link) ? link : name;
}

}  // namespace

bool is_plain_path(const std::string& name) {
    return name.size() < 200 && name.find(':') == std::string::npos;
}

bool locks_defeat_mpi_io(const io::PosixFile& file) {
    const bool nfs = file.file_system().type == io::FileSystem::Type::nfs;
    if (!is_open_mpi) {
        return nfs && !file.has_locks();  // ROMIO locks what it writes there, or ends the job.
    }
    // On NFS, or when told to, OMPIO locks the whole file to write. It would wait for ever for
    // the liveness lock.
    const auto locks_whole_file = [](const char* parameter) {
        const char* const algorithm = std::getenv(parameter);
        return algorithm != nullptr && std::string_view(algorithm) == "2";
    };
    return nfs || locks_whole_file("OMPI_MCA_fs_ufs_lock_algorithm") ||
           locks_whole_file("OMPI_MCA_fs_lustre_lock_algorithm");
}

std::size_t check_write(int result, const MPI_Status& status, std::size_t bytes, std::size_t least,
                        const io::PosixFile& file) {
    const int number = errno;
    int count = 0;
    if (result == MPI_SUCCESS && MPI_Get_count(&status, MPI_BYTE, &count) == MPI_SUCCESS &&
        count >= static_cast<std::int64_t>(least) && static_cast<std::size_t>(count) <= bytes) {
        return static_cast<std::size_t>(count);
    }
    // On a full disk some MPIs report success and a short count, and most lose the cause.
    if (number == ENOSPC || number == EDQUOT || number == EFBIG) {
        io::raise_errno(number, "write");
    }
    if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && file.size() >= limit.rlim_cur) {
        io::raise_errno(EFBIG, "write");
    }
    int kind = MPI_SUCCESS;
    MPI_Error_class(result, &kind);
    struct statvfs disk {};
    const bool full = ::fstatvfs(file.descriptor(), &disk) == 0 && disk.f_blocks != 0 &&
                      disk.f_bavail * disk.f_frsize < bytes;
    if (full || kind == MPI_ERR_NO_SPACE || kind == MPI_ERR_QUOTA) {
        io::raise_errno(kind == MPI_ERR_QUOTA ? EDQUOT : ENOSPC, "write");
    }
    check(result, "write");
    raise(ErrorCode::io, "cannot write: MPI wrote ", count, " of ", bytes,
          " bytes; check the disk, the quota and the file-size limit");
}

void MpiFile::create(const std::string& name, const Options& options) {
    if (options.hints.empty()) {
        PosixFile(name, Access::create).close();
        return;
    }
    const Hints hints(options.hints);
    if (is_plain_path(name)) {
        create_with_hints(name, hints);
        return;
    }
    // The trouble lies in the directory, since a new file's own name is hlog's choice.
    const std::filesystem::path path = name;
    const int directory = ::open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) {
        io::raise_errno(errno, "use the directory");
    }
    const auto failure =
        failure_of([&] { create_with_hints(alias_of(directory) / path.filename(), hints); });
    ::close(directory);
    if (failure) {
        raise(*failure);
    }
}

MpiFile::MpiFile(const std::string& name, const Options& options)
    : PosixFile(name, Access::update), hinted_stripe_(hinted_stripe(options)) {
    const Hints hints(options.hints);
    // On Lustre OMPIO asks the name's directory for the layout, so no private name would open.
    if (locks_defeat_mpi_io(*this) ||
        (is_open_mpi && file_system().type == io::FileSystem::Type::lustre)) {
        return;
    }
    // OMPIO also fails on a path of one character.
    std::string alias = name.size() > 1 && is_plain_path(name) ? name : alias_of(descriptor());
    std::optional<io::ScratchDirectory> directory;
    if (is_open_mpi && file_system().is_remote()) {
        alias = private_name(alias, directory);
    }
    check(MPI_File_open(MPI_COMM_SELF, alias.c_str(), MPI_MODE_RDWR, hints.get(), &handle_),
          "open the file with MPI-IO");
    MPI_File_set_errhandler(handle_, MPI_ERRORS_RETURN);
    closer_.emplace([this] { MPI_File_close(&handle_); });
}

MpiFile::~MpiFile() {
    if (uses_mpi()) {
        const auto lock = gate_.enter();
        MPI_File_close(&handle_);
    }
}

bool MpiFile::uses_mpi() const {
    return handle_ != MPI_FILE_NULL && gate_.this_thread_may_call();
}

void MpiFile::write(std::uint64_t offset, std::span<const std::byte> bytes) {
    if (!uses_mpi()) {
        PosixFile::write(offset, bytes);
        return;
    }
    const io::SizeLimitGuard guard;
    const auto lock = gate_.enter();
    for (std::size_t at = 0; at < bytes.size();) {
        const std::size_t count = std::min(largest_transfer, bytes.size() - at);
        MPI_Status status;
        errno = 0;
        const int result =
            MPI_File_write_at(handle_, static_cast<MPI_Offset>(offset + at), &bytes[at],
                              static_cast<int>(count), MPI_BYTE, &status);
        at += check_write(result, status, count, 1, *this);
    }
}

void MpiFile::sync() {
    // The standard lets MPI hold data back until this call, which some drivers do not pass on to
    // the disk. So both are needed.
    int result = MPI_SUCCESS;
    if (uses_mpi()) {
        const auto lock = gate_.enter();
        errno = 0;
        result = MPI_File_sync(handle_);
        check_space(result, "sync");
    }
    PosixFile::sync();  // Its error comes first, as it names the cause.
    check(result, "sync");
}

void MpiFile::close() {
    closer_.reset();
    errno = 0;
    const int result = uses_mpi() ? MPI_File_close(&handle_) : MPI_SUCCESS;
    const auto no_space = failure_of([result] { check_space(result, "close"); });
    handle_ = MPI_FILE_NULL;
    PosixFile::close();
    if (no_space) {
        raise(*no_space);
    }
    check(result, "close");
}

std::uint64_t MpiFile::stripe_bytes() const {
    const bool hint_counts = hinted_stripe_ != 0 && !io::layout_stripe_bytes(descriptor());
    return hint_counts ? hinted_stripe_ : PosixFile::stripe_bytes();
}

}  // namespace hlog::mpi
