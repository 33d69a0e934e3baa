/* Rank 1 alone passes a bad argument to open. Exits with 0 if every rank is told so. */

#include <hlog/mpi/hlog.h>
#include <string.h>

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const hlog_field field = {.name = "x", .type = HLOG_INT8};
    hlog_schema* schema = NULL;
    hlog_writer* log = NULL;
    hlog_schema_create(&field, 1, 1, &schema);
    const hlog_status status =
        hlog_mpi_writer_open(MPI_COMM_WORLD, "refused.hlog", rank == 1 ? NULL : schema, NULL, &log);
    const bool told = status == HLOG_INVALID_ARGUMENT && strstr(hlog_message(), "'schema' is null");
    hlog_schema_free(schema);
    MPI_Finalize();
    return told ? 0 : 1;
}
