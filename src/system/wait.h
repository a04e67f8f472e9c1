/* Waits for a compiler until it ends, its time limit passes or the user presses Ctrl-C. */
#ifndef TP_WAIT_H
#define TP_WAIT_H

#include "problems/error.h"

#include <stdbool.h>

/* Gives TILEPOOL_COMPILE_TIMEOUT in seconds, or else `usual`. */
tilepool_status tp_time_limit(double usual, double *seconds);

/* Returns once `has_ended` is true, the time is up, or this thread has handled SIGINT. Messages
 * call what is awaited `name`. */
tilepool_status tp_wait(const char *name, double seconds, bool (*has_ended)(void *), void *user);

#endif
