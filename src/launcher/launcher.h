/* A launcher is one header with a whole plan: its kernels, and a function that launches them. It
 * needs nothing of tilepool to compile or to run. */
#ifndef TP_LAUNCHER_H
#define TP_LAUNCHER_H

#include "src/policy/schedule.h"

/* Refuses a text that cannot name a function in both C and C++. */
tilepool_status tp_launcher_check_name(const char *name);

/* Refuses an own operation with a mistake that a C compiler finds. Without a compiler it passes. */
tilepool_status tp_launcher_check_own_op(const tp_job *job);

/* The caller frees *header. */
tilepool_status tp_launcher_write(const char *name, const tp_job *job, const tp_chip *chip,
                                  const tp_schedule *schedule, char **header);

#endif
