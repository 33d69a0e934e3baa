#include <hlog/output_file.hpp>

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>

#include "io/posix_file.hpp"
#include "model/message.hpp"

namespace hlog {
namespace {

namespace fs = std::filesystem;
using io::PosixFile;

void refuse_if_taken(const fs::path& path) {
    std::error_code ignored;
    if (fs::exists(fs::symlink_status(path, ignored))) {
        raise(ErrorCode::exists, path.string(),
              " already exists; choose another name, or use --force to replace it");
    }
}

// The job would go on writing to a file without a name, and lose all that it computes.
void refuse_if_being_written(const fs::path& path) {
    if (::access(path.c_str(), R_OK) == 0 &&
        PosixFile(path, PosixFile::Access::read).writer() == Liveness::alive) {
        raise(ErrorCode::busy, path.string(), " is being written by a job; choose another name");
    }
}

}  // namespace

OutputFile::OutputFile(const fs::path& destination, bool force, std::span<const fs::path> inputs)
    : destination_(destination), force_(force), process_(::getpid()) {
    std::error_code ignored;
    for (const fs::path& input : inputs) {
        if (fs::equivalent(input, destination, ignored)) {
            raise(ErrorCode::invalid_argument, destination.string(),
                  " is also an input; choose another name");
        }
    }
    const fs::file_status status = fs::status(destination, ignored);
    if (!destination.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
        raise(ErrorCode::invalid_argument, "'", destination.string(),
              "' is not the name of a regular file");
    }
    force ? refuse_if_being_written(destination) : refuse_if_taken(destination);
    if (fs::exists(status) && fs::is_symlink(destination, ignored)) {
        destination_ = fs::canonical(destination);  // The link stays, and leads to the new file.
    }
    std::string directory = destination_.parent_path() / "hlog-partial-XXXXXX";
    if (::mkdtemp(directory.data()) == nullptr) {
        io::raise_errno(errno, "create " + destination.string());
    }
    path_ = directory / destination.filename();
}

OutputFile::~OutputFile() {
    std::error_code ignored;
    if (::getpid() == process_) {  // A forked child must leave its parent's file.
        fs::remove_all(path_.parent_path(), ignored);
    }
}

void OutputFile::commit() {
    concerning(destination_.string(), [&] { PosixFile(path_, PosixFile::Access::update).sync(); });
    if (force_) {
        io::copy_permissions(destination_, path_);
    }
    // Unlike a rename, a link never replaces a file; but not every file system has links.
    if (force_ || ::link(path_.c_str(), destination_.c_str()) != 0) {
        force_ ? refuse_if_being_written(destination_) : refuse_if_taken(destination_);
        if (std::rename(path_.c_str(), destination_.c_str()) != 0) {
            io::raise_errno(errno, "create " + destination_.string());
        }
    }
    concerning(destination_.string(),
               [&] { io::sync_directory(destination_.parent_path() / "."); });
}

}  // namespace hlog
