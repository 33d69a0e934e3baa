#include <hlog/mpi/writer.hpp>

#include "model/message.hpp"
#include "mpi/allocators.hpp"
#include "mpi/at_finalize.hpp"
#include "mpi/mpi_file.hpp"
#include "write/open.hpp"

namespace hlog::mpi {
namespace {

class MpiBackend final : public write::Backend {
public:
    explicit MpiBackend(MPI_Comm comm) : group_(comm) {}

    write::Group& group() override { return group_; }

    std::unique_ptr<io::File> open(const std::string& name, bool create,
                                   const Options& options) override {
        if (create) {
            MpiFile::create(name, options);
        }
        return std::make_unique<MpiFile>(name, options);
    }

    std::unique_ptr<write::Allocator> make_allocator(const std::string& name, std::uint64_t start,
                                                     const Options& options) override {
        return mpi::make_allocator(group_, name, start, options);
    }

    /// After `MPI_Finalize` no space can be claimed, so a log that is still open flushes before.
    void flush_at_finalize(RawAppender appender) {
        flushers_.emplace_back([appender]() mutable { appender.flush(); });
    }

private:
    MpiGroup group_;
    std::list<AtFinalize> flushers_;
};

hlog::RawWriter open_log(MPI_Comm comm, const std::string& path, const Schema& schema,
                         const Options& options) {
    auto owned = concerning(path, [comm] { return std::make_unique<MpiBackend>(comm); });
    MpiBackend& backend = *owned;
    hlog::RawWriter writer = write::open(std::move(owned), path, schema, options);
    for (std::size_t thread = 0; thread < options.threads; ++thread) {
        backend.flush_at_finalize(writer.appender(thread));
    }
    return writer;
}

}  // namespace

RawWriter::RawWriter(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
                     const Options& options)
    : hlog::RawWriter(open_log(comm, path, schema, options)) {}

}  // namespace hlog::mpi
