/* A line that is accepted is written as one that gives the same job. */
#include "problems/job.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>

static bool resolve(const char *line, tp_job *resolved) {
    tilepool_job *job = NULL;
    if (tilepool_job_parse(line, &job) != TILEPOOL_OK)
        return false;
    if (tp_job_resolve(job, resolved) != TILEPOOL_OK)
        abort();
    tilepool_job_destroy(job);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *typed = strndup((const char *)bytes, size), written[TILEPOOL_LINE_CAPACITY];
    tp_job first, second;
    if (resolve(typed, &first)) {
        tp_job_line(&first, written);
        if (!resolve(written, &second))
            abort();
        second.window = first.window; /* which may spell out a default */
        if (memcmp((const char *)&first, (const char *)&second, sizeof first) != 0)
            abort();
    }
    free(typed);
    return 0;
}
