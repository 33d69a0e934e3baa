#include <hlog/output_file.hpp>

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "io/posix_file.hpp"
#include "io/publish.hpp"
#include "model/message.hpp"
#include "write/takeover.hpp"

namespace hlog {
namespace {

namespace fs = std::filesystem;
using io::PosixFile;

[[noreturn]] void refuse_taken(const fs::path& path) {
    raise(ErrorCode::exists, path.string(),
          " already exists; choose another name, or use --force to replace it");
}

// The job would go on writing to a file without a name, and lose all that it computes.
void refuse_if_being_written(const fs::path& path) {
    if (::access(path.c_str(), R_OK) != 0) {
        return;
    }
    const PosixFile old(path, PosixFile::Access::read);
    if (old.writer() == Liveness::alive) {
        raise(ErrorCode::busy, path.string(), " is being written by a job; choose another name");
    }
    with_context(path.string(), [&] { write::refuse_if_perhaps_live(old); });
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
    if (force) {
        refuse_if_being_written(destination);
    } else if (fs::exists(fs::symlink_status(destination, ignored))) {
        refuse_taken(destination);
    }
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
    if (force_) {
        refuse_if_being_written(destination_);  // Also one that this user cannot lock.
    }
    const bool published = with_context(destination_.string(), [&] {
        PosixFile(path_, PosixFile::Access::update).sync();
        const bool named = io::publish(path_, destination_, force_);
        io::sync_directory(io::directory_of(destination_));
        return named;
    });
    if (!published) {
        refuse_taken(destination_);
    }
}

}  // namespace hlog
