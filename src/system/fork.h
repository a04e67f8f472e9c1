/* Keeps the child of a fork working, whatever the parent's other threads were doing. */
#ifndef TP_FORK_H
#define TP_FORK_H

#include <stdbool.h>
#include <stdint.h>

/* Returns true if this process was forked after the library was loaded. */
bool tp_is_forked(void);

/* A lock that starts as 0 and may be held for long. A child takes over a lock that was held at the
 * fork, so the data that it guards must be consistent at every step. */
typedef _Atomic uint32_t tp_lock;
void tp_lock_take(tp_lock *lock);
void tp_lock_give(tp_lock *lock);

/* A fork waits for the short work between these two, which a child could not take over. */
void tp_forks_hold(void);
void tp_forks_allow(void);

#endif
