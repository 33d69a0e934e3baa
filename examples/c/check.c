#include <hlog/hlog.h>
#include <stdio.h>

int main(void) {
    hlog_read_options options = HLOG_READ_OPTIONS_INIT;
    options.on_damage = HLOG_SKIP;

    hlog_reader* reader = NULL;
    hlog_verification* found = NULL;
    bool failed = hlog_reader_open("run.hlog", &options, &reader) ||
                  hlog_reader_verify(reader, NULL, &found) ||
                  (found->state == HLOG_STATE_UNCLOSED && hlog_recover("run.hlog", NULL));
    if (failed) {
        fprintf(stderr, "%s\n", hlog_message());
    } else {
        printf("%llu records are intact\n", (unsigned long long)found->counts.records);
        for (size_t i = 0; i < found->damage.count; ++i) {
            puts(found->damage.items[i].message);
        }
    }

    hlog_verification_free(found);
    hlog_reader_free(reader);
    return failed;
}
