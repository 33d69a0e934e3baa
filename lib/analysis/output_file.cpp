#include <hlog/output_file.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>

#include <hlog/error.hpp>

namespace hlog {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_existing(const fs::path& path) {
    throw Error(
        ErrorCode::exists,
        path.string() + " already exists; choose another name, or use --force to replace it");
}

[[noreturn]] void fail(const fs::path& path, int cause) {
    const ErrorCode code = cause == ENOENT                      ? ErrorCode::not_found
                           : cause == ENOSPC || cause == EDQUOT ? ErrorCode::no_space
                                                                : ErrorCode::io;
    throw Error(code,
                "cannot write " + path.string() + ": " + std::generic_category().message(cause));
}

/// Returns 0 or the cause of the failure.
int sync_to_disk(const fs::path& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return errno;
    }
    const int cause = ::fsync(descriptor) == 0 ? 0 : errno;
    ::close(descriptor);
    return cause;
}

bool is_taken(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(path, ignored));
}

}  // namespace

OutputFile::OutputFile(const fs::path& destination, bool force, std::span<const fs::path> inputs)
    : destination_(destination), force_(force) {
    std::error_code ignored;
    for (const fs::path& input : inputs) {
        if (fs::equivalent(input, destination, ignored)) {
            throw Error(ErrorCode::invalid_argument,
                        destination.string() + " is also an input; choose another name");
        }
    }
    const fs::file_status status = fs::status(destination, ignored);
    if (!destination.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
        throw Error(ErrorCode::invalid_argument,
                    "'" + destination.string() + "' is not the name of a regular file");
    }
    if (!force && is_taken(destination)) {
        refuse_existing(destination);
    }
    if (fs::exists(status) && fs::is_symlink(destination, ignored)) {
        destination_ = fs::canonical(destination);  // The link stays, and leads to the new file.
    }
    std::string directory = destination_.parent_path() / "hlog-partial-XXXXXX";
    if (::mkdtemp(directory.data()) == nullptr) {
        fail(destination, errno);
    }
    path_ = directory / destination.filename();
}

OutputFile::~OutputFile() {
    std::error_code ignored;
    fs::remove_all(path_.parent_path(), ignored);
}

void OutputFile::commit() {
    if (const int cause = sync_to_disk(path_)) {
        fail(destination_, cause);
    }
    // Unlike a rename, a link never replaces a file; but not every file system has links.
    if (force_ || ::link(path_.c_str(), destination_.c_str()) != 0) {
        if (!force_ && is_taken(destination_)) {
            refuse_existing(destination_);
        }
        if (std::rename(path_.c_str(), destination_.c_str()) != 0) {
            fail(destination_, errno);
        }
    }
    // Some file systems cannot sync a directory, and the file is complete either way.
    sync_to_disk(destination_.parent_path() / ".");
}

}  // namespace hlog
