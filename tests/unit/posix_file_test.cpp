#include "io/posix_file.hpp"

#include <fcntl.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "support/errors.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {

using io::PosixFile;

TEST_CASE("a file that was replaced since it was opened cannot be locked") {
    const TempDir dir;
    PosixFile old(dir / "log", PosixFile::Access::create);
    const PosixFile other(dir / "other", PosixFile::Access::create);
    std::filesystem::rename(dir / "other", dir / "log");
    check_error(ErrorCode::busy, "replaced", [&] { old.lock(true); });
}

TEST_CASE("opening waits for a lease to be given up") {
    const TempDir dir;
    PosixFile(dir / "log", PosixFile::Access::create).close();
    const PosixFile holder(dir / "log", PosixFile::Access::read);
    const auto handler = std::signal(SIGIO, SIG_IGN);
    if (::fcntl(holder.descriptor(), F_SETLEASE, F_RDLCK) == 0) {
        const std::jthread server([&] {
            while (::fcntl(holder.descriptor(), F_GETLEASE) == F_RDLCK) {
                std::this_thread::yield();
            }
            ::fcntl(holder.descriptor(), F_SETLEASE, F_UNLCK);
        });
        CHECK_NOTHROW(PosixFile(dir / "log", PosixFile::Access::update));
    } else {
        MESSAGE("this machine cannot take a lease on a file");
    }
    std::signal(SIGIO, handler);
}

}  // namespace hlog::test
