#include <stdio.h>

#include "hit.h"

int main(void) {
    hlog_query query = HLOG_QUERY_INIT;
    query.where = "energy > 0.75";

    hlog_schema* schema = NULL;
    hlog_reader* reader = NULL;
    hlog_scan* scan = NULL;
    hlog_counts all;
    bool failed = hlog_schema_create(hit_fields, 3, sizeof(struct hit), &schema) ||
                  hlog_reader_open("run.hlog", NULL, &reader) ||
                  hlog_reader_count(reader, NULL, &all) ||
                  hlog_reader_scan(reader, schema, &query, &scan);

    double energy = 0;
    struct hit hits[256];
    for (size_t count = 1; !failed && count > 0;) {
        failed = hlog_scan_read(scan, hits, 256, &count);
        for (size_t i = 0; i < count; ++i) {
            energy += hits[i].energy;
        }
    }
    if (failed) {
        fprintf(stderr, "%s\n", hlog_message());
    } else if (all.histories == HLOG_NONE) {
        failed = true;
        fprintf(stderr, "run.hlog has no count of histories to divide by\n");
    } else {
        printf("%.3f MeV per history\n", energy / all.histories);
    }

    hlog_scan_free(scan);
    hlog_reader_free(reader);
    hlog_schema_free(schema);
    return failed;
}
