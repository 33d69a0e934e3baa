/* The part of the C interface that needs MPI. All else is in <hlog/hlog.h>. */
#ifndef HLOG_MPI_HLOG_H
#define HLOG_MPI_HLOG_H

#include <mpi.h>

#include <hlog/hlog.h>

/* The packages define this, since C's linker cannot tell one MPI's handles from another's. */
#if defined(HLOG_OPEN_MPI) && HLOG_OPEN_MPI != defined(OPEN_MPI)
#error "hlog-mpi was built with another MPI than this mpi.h belongs to; use that MPI's compiler"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** `hlog_writer_open` for all ranks of `comm`, which pass the same arguments. Collective; succeeds
 * on all ranks or fails on all. Works on a duplicate of `comm`. */
HLOG_API hlog_status hlog_mpi_writer_open(MPI_Comm comm, const char* path,
                                          const hlog_schema* schema, const hlog_options* options,
                                          hlog_writer** writer);

/** `hlog_reader_open` for all ranks of `comm`, which then see the same histories even if the log
 * is growing. Collective. Reading is independent: give each rank its `share`. */
HLOG_API hlog_status hlog_mpi_reader_open(MPI_Comm comm, const char* path,
                                          const hlog_read_options* options, hlog_reader** reader);

/** The same two, for a communicator's Fortran handle. */
HLOG_API hlog_status hlog_mpi_writer_open_f(MPI_Fint comm, const char* path,
                                            const hlog_schema* schema, const hlog_options* options,
                                            hlog_writer** writer);
HLOG_API hlog_status hlog_mpi_reader_open_f(MPI_Fint comm, const char* path,
                                            const hlog_read_options* options, hlog_reader** reader);

#ifdef __cplusplus
}
#endif

#endif
