/* Fibers are functions with stacks of their own that take turns on one thread. */
#ifndef TP_FIBER_H
#define TP_FIBER_H

#include <tilepool/tilepool.h>

typedef struct tp_fibers tp_fibers;

tilepool_status tp_fibers_create(int count, tp_fibers **fibers);
void tp_fibers_destroy(tp_fibers *fibers); /* takes NULL */

/* Makes the fiber start afresh with a call of `body` the next time it is resumed. */
void tp_fiber_reset(tp_fibers *fibers, int number, void (*body)(void));

/* Runs the fiber until it yields or its body returns. */
void tp_fiber_resume(tp_fibers *fibers, int number);

/* A fiber calls this to return to the code that resumed it. */
void tp_fiber_yield(void);

#endif
