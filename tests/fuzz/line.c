/* A line that is accepted is written as one that gives the same job, and the policy
 * schedules or refuses it without overflow. */
#include "src/policy/schedule.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>

static bool resolve(const char *line, tp_job *resolved) {
    tilepool_job *job = NULL;
    if (tilepool_job_parse(line, &job) != TILEPOOL_OK)
        return false;
    if (tp_job_outline(job, resolved) != TILEPOOL_OK)
        abort();
    tilepool_job_destroy(job);
    return true;
}

static void schedule_on(const char *name, const tp_job *job) {
    tp_chip chip;
    tp_schedule schedule;
    if (tp_chip_find(name, &chip) != TILEPOOL_OK)
        abort();
    for (tp_fit fit = TP_FITTED; fit <= TP_FOR_ANY_JOB; fit++)
        if (tp_schedule_job(job, &chip, fit, &schedule) == TILEPOOL_OK &&
            schedule.workspace_bytes < 0)
            abort();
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
        if (first.op.text) { /* `--op own` has none */
            schedule_on("gfx942", &first);
            schedule_on("avx2", &first);
        }
    }
    free(typed);
    return 0;
}
