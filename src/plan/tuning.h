/* A tuning file: a problem list whose lines carry a pipeline or a block shape. */
#ifndef TP_TUNING_H
#define TP_TUNING_H

#include "src/policy/schedule.h"

enum { TP_PASSED_OVER_CAPACITY = 256 };

/* The lines, as read for one chip. Starts as {0}. */
typedef struct tp_tuning {
    const tp_chip *chip;
    struct tp_tuned *last;
} tp_tuning;

tilepool_status tp_tuning_read(const char *path, const tp_chip *chip, tp_tuning *tuning);
void tp_tuning_free(tp_tuning *tuning);

/* A job that makes no choice of its own takes that of the line which differs from it only in its
 * batch, and least in that, among those that the chip can follow. Returns whether there was one.
 * If the job has lines and none serves, `passed_over` says why not; else it is empty. */
bool tp_tuning_apply(const tp_tuning *tuning, tp_job *job,
                     char passed_over[TP_PASSED_OVER_CAPACITY]);

#endif
