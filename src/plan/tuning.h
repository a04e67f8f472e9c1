/* Reads and applies a tuning file, which is a problem list whose lines carry a pipeline or a block
 * shape. */
#ifndef TP_TUNING_H
#define TP_TUNING_H

#include "src/policy/schedule.h"

/* Why a job that has tuned lines follows none of them. */
typedef struct tp_passed_over {
    char reason[256];             /* empty if nothing was passed over */
    const char *unknown_pipeline; /* the line's, if the chip has no such pipeline or knob */
} tp_passed_over;

/* The lines of the file, and the chip that they were read for. Initialise it to {0}. */
typedef struct tp_tuning {
    const tp_chip *chip;
    struct tp_tuned *last;
} tp_tuning;

tilepool_status tp_tuning_read(const char *path, const tp_chip *chip, tp_tuning *tuning);
void tp_tuning_free(tp_tuning *tuning);

/* Gives a job without a choice that of the line which matches it and has the nearest batch, among
 * those that the chip can follow. Returns true if there was such a line. */
bool tp_tuning_apply(const tp_tuning *tuning, tp_job *job, tp_passed_over *report);

#endif
