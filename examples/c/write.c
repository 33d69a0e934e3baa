#include <hlog/mpi/hlog.h>
#include <stdio.h>
#include <unistd.h>

#include "hit.h"

/* Ends the whole job, so that no rank is left waiting in hlog_close. */
static void check(hlog_status status) {
    if (status != HLOG_OK) {
        fprintf(stderr, "%s\n", hlog_message());
        sleep(1); /* MPI_Abort can end the launcher before it has passed the message on. */
        MPI_Abort(MPI_COMM_WORLD, status);
    }
}

int main(int argc, char** argv) {
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    const hlog_attribute code = {.name = "code", .type = HLOG_TEXT, .value = "example"};
    hlog_options options = HLOG_OPTIONS_INIT;
    options.mode = HLOG_REPLACE;
    options.attributes = &code;
    options.attribute_count = 1;

    hlog_schema* schema = NULL;
    hlog_writer* log = NULL;
    check(hlog_schema_create(hit_fields, 3, sizeof(struct hit), &schema));
    check(hlog_mpi_writer_open(MPI_COMM_WORLD, "run.hlog", schema, &options, &log));

    for (uint64_t id = rank; id < 1000; id += ranks) {
        struct hit hits[3];
        const size_t count = id % 4; /* A history with no hit counts too. */
        for (size_t i = 0; i < count; ++i) {
            hits[i] = (struct hit){.history = id, .r = {0, 0, i}, .energy = 2.0 / (1 << i)};
        }
        check(hlog_append_history(log, id, hits, count));
    }

    check(hlog_close(log, NULL, 0));
    hlog_writer_free(log);
    hlog_schema_free(schema);
    MPI_Finalize();
    return 0;
}
