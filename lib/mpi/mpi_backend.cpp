#include <hlog/mpi/writer.hpp>

#include "model/message.hpp"
#include "mpi/allocators.hpp"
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

private:
    MpiGroup group_;
};

}  // namespace

RawWriter::RawWriter(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
                     const Options& options)
    : hlog::RawWriter(write::open(
          concerning(path.native(), [comm] { return std::make_unique<MpiBackend>(comm); }), path,
          schema, options)) {}

}  // namespace hlog::mpi
