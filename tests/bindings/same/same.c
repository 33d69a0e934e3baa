/* See same.cpp. */

#include <stdio.h>
#include <stdlib.h>

#include <hlog/hlog.h>
#ifdef WITH_MPI
#include <hlog/mpi/hlog.h>
#endif

struct cell {
    uint8_t level;
    int16_t index;
};

struct step {
    uint64_t history;
    int32_t kind;
    double r[3];
    float m[2][3];
    char tag[6];
    bool alive;
    struct cell cells[2];
};

#define AT(type, member) .name = #member, .offset = offsetof(struct type, member)

static const hlog_enumerator kinds[] = {{"neutron", 1}, {"photon", 2}};
static const hlog_field cell_fields[] = {
    {AT(cell, level), .type = HLOG_UINT8},
    {AT(cell, index), .type = HLOG_INT16},
};
static const hlog_field step_fields[] = {
    {AT(step, history), .type = HLOG_UINT64, .key = true},
    {AT(step, kind), .type = HLOG_INT32, .enumerators = kinds, .enumerator_count = 2},
    {AT(step, r), .type = HLOG_FLOAT64, .shape = {3}, .unit = "cm"},
    {AT(step, m), .type = HLOG_FLOAT32, .shape = {2, 3}},
    {AT(step, tag), .type = HLOG_TEXT, .size = 6},
    {AT(step, alive), .type = HLOG_BOOLEAN},
    {AT(step, cells), .type = HLOG_STRUCTURE, .shape = {2}, .size = sizeof(struct cell),
     .fields = cell_fields, .field_count = 2},
};

static void check(hlog_status status) {
    if (status != HLOG_OK) {
        fprintf(stderr, "%s\n", hlog_message());
        exit(status);
    }
}

static void read_back(const char* path, const hlog_schema* schema) {
    hlog_reader* reader = NULL;
    hlog_scan* scan = NULL;
    char digest[33];
    check(hlog_reader_open(path, NULL, &reader));
    check(hlog_reader_digest(reader, NULL, digest));
    check(hlog_reader_scan(reader, schema, NULL, &scan));
    double sum = 0;
    for (size_t count = 1; count > 0;) {
        struct step step;
        check(hlog_scan_read(scan, &step, 1, &count));
        sum += count > 0 ? step.r[1] : 0;
    }
    printf("%s %.1f\n", digest, sum);
    hlog_scan_free(scan);
    hlog_reader_free(reader);
}

int main(int argc, char** argv) {
    const char* path = argv[argc - 1];
    const int64_t seed = 7;
    const double keff = 1.25;
    const hlog_attribute attributes[] = {{"seed", HLOG_INT64, &seed, 0},
                                         {"code", HLOG_TEXT, "same", 0},
                                         {"keff", HLOG_FLOAT64, &keff, 0}};
    hlog_options options = HLOG_OPTIONS_INIT;
    options.attributes = attributes;
    options.attribute_count = 2;
    hlog_schema* schema = NULL;
    hlog_writer* log = NULL;
    int rank = 0;
    int ranks = 1;
    check(hlog_schema_create(step_fields, 7, sizeof(struct step), &schema));
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check(hlog_mpi_writer_open(MPI_COMM_WORLD, path, schema, &options, &log));
#else
    options.io = HLOG_DIRECT;
    check(hlog_writer_open(path, schema, &options, &log));
#endif
    for (int id = rank; id < 200; id += ranks) {
        if (id >= 100 && id - ranks < 100) {
            check(hlog_set_batch(log, 1));
        }
        struct step steps[3];
        for (int i = 0; i < id % 4; ++i) {
            steps[i] = (struct step){id,
                                     1 + i % 2,
                                     {0.5 * id, i, -1},
                                     {{1, 2, 3}, {4, 5, id}},
                                     {'a', i == 0 ? 0 : 'b', 0, 'x'},
                                     i == 0,
                                     {{200, -id}, {1, i}}};
        }
        check(id % 4 == 1 ? hlog_append(log, steps) : hlog_append_history(log, id, steps, id % 4));
    }
    check(hlog_close(log, &attributes[2], 1));
    hlog_writer_free(log);
#ifdef WITH_MPI
    MPI_Finalize();
#endif

    if (rank == 0) {
        read_back(path, schema);
    }
    hlog_schema_free(schema);
    return 0;
}
