// Memory that the ranks of a host share, through POSIX alone: an MPI window could not outlive the
// communicator, and mpi4py's ranks have none.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "format/bytes.hpp"
#include "io/posix_file.hpp"
#include "model/message.hpp"
#include "write/group.hpp"

namespace hlog::write {
namespace {

/// One rank's hold on a file in memory. The first rank of each host to ask for it creates it.
class HostFile {
public:
    explicit HostFile(std::string path)
        : path_(std::move(path)),
          descriptor_(::open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)),
          created_(descriptor_ >= 0) {
        if (!created_) {
            descriptor_ = ::open(path_.c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        }
    }
    HostFile(const HostFile&) = delete;
    HostFile& operator=(const HostFile&) = delete;

    ~HostFile() {
        remove_name();
        if (descriptor_ >= 0) {
            ::close(descriptor_);
        }
    }

    /// Once all ranks have opened it. The name goes first, so that a kill leaks no memory.
    void allocate(std::size_t bytes) {
        remove_name();
        const io::SizeLimitGuard guard;
        if (created_) {
            static_cast<void>(::posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes)));
        }
    }

    /// Holds no memory unless the creator got it all.
    [[nodiscard]] Group::HostMemory map(std::size_t bytes) const {
        struct stat found {};
        if (::fstat(descriptor_, &found) != 0 || found.st_uid != ::geteuid() ||
            static_cast<std::size_t>(found.st_size) != bytes) {
            return {};
        }
        void* const at = ::mmap(nullptr, bytes, PROT_READ | (created_ ? PROT_WRITE : 0), MAP_SHARED,
                                descriptor_, 0);
        if (at == MAP_FAILED) {
            raise(ErrorCode::limit, "out of memory");
        }
        return {
            {static_cast<std::byte*>(at), [bytes](std::byte* start) { ::munmap(start, bytes); }},
            created_};
    }

private:
    void remove_name() {
        if (created_ && !path_.empty()) {
            ::unlink(path_.c_str());
            path_.clear();
        }
    }

    std::string path_;
    int descriptor_;
    bool created_;
};

}  // namespace

Group::HostMemory Group::share(std::size_t bytes) {
    constexpr std::size_t worth_sharing = 256 << 10;
    HostMemory memory;
    if (size() > 1 && bytes >= worth_sharing) {
        format::Encoder name;
        on_all_ranks(*this, [&] {
            if (rank() == 0) {
                std::random_device random;
                name.string(message("/dev/shm/hlog-", random(), "-", random(), "-", random()));
            }
        });
        broadcast(name.bytes, 0);
        HostFile file(format::Decoder(name.bytes).text());
        max(0);
        file.allocate(bytes);
        max(0);
        on_all_ranks(*this, [&] { memory = file.map(bytes); });
    }
    on_all_ranks(*this, [&] {
        if (!memory.bytes) {
            memory.bytes = {static_cast<std::byte*>(::operator new(bytes)),
                            [](std::byte* start) { ::operator delete(start); }};
        }
    });
    return memory;
}

}  // namespace hlog::write
