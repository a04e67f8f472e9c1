/* What the parts of `tilepool check` share. Each prints its own section of the report. */
#ifndef TP_CHECK_H
#define TP_CHECK_H

#include "problems/text.h"
#include "src/plan/context.h"

enum { TP_MAX_LISTED_FAILURES = 10 };

typedef enum tp_outcome { TP_RIGHT, TP_FAILED, TP_NOT_RUN, TP_OUTCOMES } tp_outcome;

typedef struct tp_check {
    tilepool_context *context;
    double start;
    int jobs[TP_OUTCOMES];
    tp_text why_not_run; /* of the first such job */
    struct {
        tp_text line, cause;
    } failure[TP_MAX_LISTED_FAILURES];
} tp_check;

/* Counts a job that ended with `status`, and keeps the message of one that is not right. */
tp_outcome tp_check_record(tp_check *check, const char *line, tilepool_status status);

double tp_check_elapsed(const tp_check *check);

/* Once that many seconds have elapsed, these start only the jobs that the report cannot do
 * without. */
void tp_check_pipelines(tp_check *check, double deadline);
void tp_check_layers(tp_check *check, double deadline);

#endif
