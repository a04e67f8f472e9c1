/* Checks a tilepool_ending. */
#ifndef TP_ENDING_H
#define TP_ENDING_H

#include "problems/job.h"

extern const tilepool_ending tp_no_ending; /* resolved */

/* Sets job->ending, for the direction that `job` has. `given` may be NULL. */
tilepool_status tp_ending_resolve(const tilepool_ending *given, tp_job *job);

bool tp_ending_clamps(const tilepool_ending *resolved);

/* Whether it leaves alone every result that it does not bound. */
bool tp_ending_only_clamps(const tilepool_ending *resolved);

/* Whether it changes any result. */
bool tp_ending_acts(const tilepool_ending *resolved);

#endif
