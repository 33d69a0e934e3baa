#include <hlog/mpi/hlog.h>

#include <hlog/mpi/reader.hpp>
#include <hlog/mpi/writer.hpp>

#include "c/open.hpp"
#include "model/message.hpp"
#include "mpi/mpi_group.hpp"

namespace {

hlog::c::OnAllRanks on_all_ranks_of(MPI_Comm comm) {
    return [comm](const std::function<void()>& check) {
        hlog::mpi::MpiGroup group(comm);
        hlog::write::on_all_ranks_then_close(group, check);
    };
}

/// `MPI_Comm_f2c` may end the program outside MPI's lifetime, where `MpiGroup` gives an error.
MPI_Comm from_fortran(MPI_Fint comm) {
    int initialized = 0;
    int finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized != 0 && finalized == 0 ? MPI_Comm_f2c(comm) : MPI_COMM_NULL;
}

}  // namespace

hlog_status hlog_mpi_writer_open(MPI_Comm comm, const char* path, const hlog_schema* schema,
                                 const hlog_options* options, hlog_writer** writer) {
    return hlog::c::open_writer(path, schema, options, writer, on_all_ranks_of(comm),
                                [comm, path](const auto&... arguments) {
                                    return hlog::mpi::RawWriter(comm, path, arguments...);
                                });
}

hlog_status hlog_mpi_reader_open(MPI_Comm comm, const char* path, const hlog_read_options* options,
                                 hlog_reader** reader) {
    return hlog::c::open_reader(
        path, options, reader, on_all_ranks_of(comm),
        [comm, path](const auto& chosen) { return hlog::mpi::open(comm, path, chosen); });
}

hlog_status hlog_mpi_writer_open_f(MPI_Fint comm, const char* path, const hlog_schema* schema,
                                   const hlog_options* options, hlog_writer** writer) {
    return hlog_mpi_writer_open(from_fortran(comm), path, schema, options, writer);
}

hlog_status hlog_mpi_reader_open_f(MPI_Fint comm, const char* path,
                                   const hlog_read_options* options, hlog_reader** reader) {
    return hlog_mpi_reader_open(from_fortran(comm), path, options, reader);
}
