/* Checks a tilepool_ending, which is the scale, shift, clamp and blend that are applied to each
 * result. Other libraries call it an epilogue. */
#ifndef TP_ENDING_H
#define TP_ENDING_H

#include <stdbool.h>
#include <tilepool/tilepool.h>

extern const tilepool_ending tp_no_ending; /* resolved */

/* Fills in the defaults, and refuses what the direction does not take. `given` may be NULL. */
tilepool_status tp_ending_resolve(const tilepool_ending *given, tilepool_direction direction,
                                  tilepool_ending *ending);

bool tp_ending_clamps(const tilepool_ending *resolved);

/* Returns true if the ending has no scale, shift or blend. */
bool tp_ending_only_clamps(const tilepool_ending *resolved);

/* Returns true if the ending can change any result. */
bool tp_ending_acts(const tilepool_ending *resolved);

#endif
