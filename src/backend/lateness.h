/* When to do without the team. A run ends only once every thread has had a core, which on a busy
 * machine takes a scheduler's time slice, however small the run. Times are in nanoseconds. */
#ifndef TP_LATENESS_H
#define TP_LATENESS_H

#include <stdbool.h>
#include <stdint.h>

/* Starts as zeros. A delay may move the standing one step down, and each term moves it one up. */
typedef struct tp_lateness {
    enum { TP_TEAM_TRUSTED, TP_TEAM_WATCHED, TP_TEAM_AVOIDED } standing;
    int64_t term_start, term_length;
    int64_t runs, saved; /* in this term; `saved` is the time that the team has gained */
} tp_lateness;

/* Asked once before each run. */
bool tp_lateness_avoids_team(tp_lateness *lateness, int64_t now);

/* `lost` is how much longer the team's run took than one thread's would have, or less than 0. */
void tp_lateness_note(tp_lateness *lateness, int64_t now, int64_t lost);

#endif
