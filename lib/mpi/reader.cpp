#include <hlog/mpi/reader.hpp>

#include "model/message.hpp"
#include "mpi/mpi_group.hpp"
#include "read/open/open.hpp"

namespace hlog::mpi {

Reader open(MPI_Comm comm, const std::filesystem::path& path, const ReadOptions& options) {
    MpiGroup group = with_context(path.native(), [comm] { return MpiGroup(comm); });
    std::optional<Reader> reader;
    const auto failure = failure_of([&] {
        Bytes snapshot;
        write::on_all_ranks(group, [&] {
            if (group.rank() == 0) {
                snapshot = read::snapshot(path, options);
            }
        });
        group.broadcast(snapshot, 0);
        write::on_all_ranks(group, [&] { reader = read::open_snapshot(snapshot, path, options); });
    });
    group.close();
    if (failure) {
        raise(*failure);
    }
    return std::move(*reader);
}

}  // namespace hlog::mpi
