/* Checks a tilepool_ending. */
#ifndef TP_ENDING_H
#define TP_ENDING_H

#include <stdbool.h>
#include <tilepool/tilepool.h>

extern const tilepool_ending tp_no_ending; /* resolved */

/* Fills in the defaults, and refuses what the direction does not take. `given` may be NULL. */
tilepool_status tp_ending_resolve(const tilepool_ending *given, tilepool_direction direction,
                                  tilepool_ending *ending);

bool tp_ending_clamps(const tilepool_ending *resolved);

/* Whether it leaves alone every result that it does not bound. */
bool tp_ending_only_clamps(const tilepool_ending *resolved);

/* Whether it changes any result. */
bool tp_ending_acts(const tilepool_ending *resolved);

#endif
