/* What keeps the child of a fork working, whatever the parent's other threads were doing. */
#ifndef TP_FORK_H
#define TP_FORK_H

#include <stdbool.h>
#include <stdint.h>

/* Whether this process was forked after the library was loaded. */
bool tp_is_forked(void);

/* Starts as zero. It may be held for long: a child takes over one that was held at the fork, so
 * what it guards must be sound at every step. */
typedef _Atomic uint32_t tp_lock;
void tp_lock_take(tp_lock *lock);
void tp_lock_give(tp_lock *lock);

/* A fork waits for the short work between these two, which a child could not take over. */
void tp_forks_hold(void);
void tp_forks_allow(void);

#endif
