/* Rough times in nanoseconds, for deciding whether a compile pays. They follow from counts alone,
 * so they are the same on every run. A CPU's are those of one core, since the thread count must not
 * sway a choice that shows in the bits. */
#ifndef TP_COST_H
#define TP_COST_H

#include "src/policy/schedule.h"

double tp_compile_time(const tp_chip *chip, const tp_schedule *schedule);

/* Of one run of the job's best kernels. */
double tp_specialised_time(const tp_job *job, const tp_chip *chip);

/* Of one run of a schedule that is generic, or for any size. */
double tp_stand_in_time(const tp_job *job, const tp_chip *chip, const tp_schedule *schedule);

#endif
