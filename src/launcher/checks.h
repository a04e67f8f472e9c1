/* What is refused before a launcher is written. */
#ifndef TP_LAUNCHER_CHECKS_H
#define TP_LAUNCHER_CHECKS_H

#include "problems/job.h"

/* Refuses a text that cannot name a function in both C and C++. */
tilepool_status tp_launcher_check_name(const char *name);

/* Refuses an own operation with a mistake that a C compiler finds. Without a compiler it passes. */
tilepool_status tp_launcher_check_own_op(const tp_job *job);

#endif
