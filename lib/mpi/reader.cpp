#include <hlog/mpi/reader.hpp>

#include "io/posix_file.hpp"
#include "model/message.hpp"
#include "mpi/mpi_group.hpp"
#include "write/restart/shared_log.hpp"

namespace hlog::mpi {

Reader open(MPI_Comm comm, const std::filesystem::path& path, const ReadOptions& options) {
    MpiGroup group = with_context(path.native(), [comm] { return MpiGroup(comm); });
    std::optional<Reader> reader;
    const auto failure = failure_of([&] {
        std::shared_ptr<const io::File> file;
        write::on_all_ranks(group, [&] {
            file = std::make_shared<io::PosixFile>(path, io::PosixFile::Access::read);
        });
        reader = write::open_reader(group, file, path, options);
    });
    group.close();
    if (failure) {
        raise(failure->code(), path.native(), ": ", failure->what());
    }
    return std::move(*reader);
}

}  // namespace hlog::mpi
