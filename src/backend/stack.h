/* Gives a CPU kernel enough stack, however small the stack of the calling thread or coroutine
 * is. */
#ifndef TP_STACK_H
#define TP_STACK_H

#include <stdbool.h>
#include <stdint.h>

typedef void tp_range_work(void *user, int64_t begin, int64_t end);

/* Does the work on this stack if enough of it is left, and else on a spare one, which the thread
 * then keeps. Returns false only if there is no memory for that. */
bool tp_with_stack(tp_range_work *work, void *user, int64_t begin, int64_t end);

#endif
