#include <hlog/mpi/writer.hpp>

#include <cstdlib>

#include "model/message.hpp"
#include "model/tables.hpp"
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
        return mpi::make_allocator(group_, name, start, options, sharing());
    }

    /// After `MPI_Finalize` no space can be claimed, so a log that is still open flushes before.
    void flush_at_finalize(RawAppender appender) {
        flushers_.emplace_back([appender]() mutable { appender.flush(); });
    }

private:
    MpiGroup group_;
    std::list<AtFinalize> flushers_;
};

/// Another MPI's launcher makes each process rank 0 of 1, and they then meet at the file.
bool has_wrong_launcher() {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const auto is_several = [](const char* variable) {
        const char* const value = std::getenv(variable);
        return value != nullptr && std::string_view(value) != "1";
    };
    return ranks == 1 && (is_several("OMPI_COMM_WORLD_SIZE") || is_several("PMI_SIZE"));
}

hlog::RawWriter open_with_advice(std::unique_ptr<MpiBackend> backend, const std::string& path,
                                 const TableSchemas& tables, const Options& options) {
    try {
        return write::open(std::move(backend), path, tables, options);
    } catch (const Error& error) {
        if ((error.code() == ErrorCode::busy || error.code() == ErrorCode::exists) &&
            has_wrong_launcher()) {
            raise(error.code(), error.what(),
                  ". Each process is rank 0 of 1, so the launcher seems to be another MPI's; use "
                  "the mpiexec of the MPI that hlog was built with");
        }
        throw;
    }
}

hlog::RawWriter open_log(MPI_Comm comm, const std::string& path, const TableSchemas& tables,
                         const Options& options) {
    auto owned = with_context(path, [comm] { return std::make_unique<MpiBackend>(comm); });
    MpiBackend& backend = *owned;
    hlog::RawWriter writer = open_with_advice(std::move(owned), path, tables, options);
    for (std::size_t thread = 0; thread < options.threads; ++thread) {
        backend.flush_at_finalize(writer.appender(thread));
    }
    return writer;
}

}  // namespace

RawWriter::RawWriter(MPI_Comm comm, const std::filesystem::path& path, const TableSchemas& tables,
                     const Options& options)
    : hlog::RawWriter(open_log(comm, path, tables, options)) {}

RawWriter::RawWriter(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
                     const Options& options)
    : RawWriter(comm, path, one_table(schema), options) {}

}  // namespace hlog::mpi
