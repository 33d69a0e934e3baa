#include "io/scratch.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "model/message.hpp"

namespace hlog::io {

std::string temporary_directory() {
    const char* const chosen = std::getenv("TMPDIR");
    return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

ScratchDirectory::ScratchDirectory() : path_(temporary_directory() + "/hlog-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) {
        const std::string cause = std::generic_category().message(errno);
        raise(ErrorCode::io, "cannot make a scratch directory in ", temporary_directory(), ": ",
              cause, "; set TMPDIR to another");
    }
}

ScratchDirectory::~ScratchDirectory() {
    if (std::error_code ignored; !owner_.is_parent()) {
        std::filesystem::remove_all(path_, ignored);
    }
}

}  // namespace hlog::io
