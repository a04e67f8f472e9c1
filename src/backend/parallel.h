/* Spreads work over OpenMP's threads. */
#ifndef TP_PARALLEL_H
#define TP_PARALLEL_H

#include "src/backend/stack.h"
#include "src/pass/grid.h"

#include <tilepool/tilepool.h>

/* Covers the items from 0 to `items` with one contiguous range for each thread that is worth
 * waking. `cost` is roughly the bytes touched. */
tilepool_status tp_parallel(int64_t items, int64_t cost, tp_range_work *work, void *user);

/* Returns the most threads that tp_parallel would use now. */
int tp_parallel_threads(void);

#endif
