/* Decides when to run on one thread because the machine is busy. A parallel run ends only once
 * every thread of the OpenMP team has had a core. On a busy machine that takes a scheduler's time
 * slice, however small the run is. So after such delays, runs back off from the team for a period.
 * Times are in nanoseconds. */
#ifndef TP_BACKOFF_H
#define TP_BACKOFF_H

#include <stdbool.h>
#include <stdint.h>

/* Initialise it to {0}. A delay may move the state one step down this list, and each period that
 * passes moves it one step up. */
typedef struct tp_backoff {
    enum { TP_TEAM_TRUSTED, TP_TEAM_WATCHED, TP_TEAM_AVOIDED } state;
    int64_t period_start, period_length;
    int64_t runs, saved; /* in this period; `saved` is the time that the team has gained */
} tp_backoff;

/* Call it once before each run. It returns true if that run should use one thread. */
bool tp_backoff_avoids_team(tp_backoff *backoff, int64_t now);

/* Records a parallel run. `lost` is how much longer it took than one thread would have, and is
 * negative for a gain. */
void tp_backoff_note(tp_backoff *backoff, int64_t now, int64_t lost);

#endif
