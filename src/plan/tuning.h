/* A tuning file: a problem list whose lines carry a pipeline or a block shape. */
#ifndef TP_TUNING_H
#define TP_TUNING_H

#include "src/policy/schedule.h"

/* Starts as {0}. */
typedef struct tp_tuning {
    struct tp_tuned *last;
} tp_tuning;

tilepool_status tp_tuning_read(const char *path, tp_tuning *tuning);
void tp_tuning_free(tp_tuning *tuning);

/* The job's specialised schedule. A job that makes no choice of its own takes that of the line
 * which differs from it only in its batch, and least in that. Lines that this chip cannot follow
 * were tuned for another, and are passed over. */
tilepool_status tp_tuned_schedule(const tp_tuning *tuning, const tp_job *job, const tp_chip *chip,
                                  tp_schedule *schedule);

#endif
