/* Where a kernel says `#include TP_OPERATION`. */
#ifndef TP_GENERATOR_OPERATIONS_H
#define TP_GENERATOR_OPERATIONS_H

#include "problems/operation.h"

#include <stdio.h>

/* Generic kernels hold the built-in operations that select, add or have moments. */
bool tp_op_is_generic(tilepool_op op);

/* The facts of all the operations that share a generic kernel with one that has the facts `like`.
 * Those with moments have a kernel to themselves, since their state has three values. */
int tp_generic_facts(int like);

/* The text, marked so that a compiler names its file and line. */
void tp_write_operation(FILE *out, const char *file, const char *text, bool is_own);

/* Every generic operation under names of its own, and macros that pick among them. */
void tp_write_generic_operations(FILE *out, int facts);

#endif
