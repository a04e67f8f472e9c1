/* Where a kernel says `#include TP_OPERATION`. */
#ifndef TP_GENERATOR_OPERATIONS_H
#define TP_GENERATOR_OPERATIONS_H

#include "problems/operation.h"

#include <stdio.h>

/* Generic kernels hold the built-in operations that have neither a merge nor a saved tensor. */
bool tp_op_is_generic(tilepool_op op);

/* Those of all such operations. */
int tp_generic_facts(void);

/* The text, marked so that a compiler names its file and line. */
void tp_write_operation(FILE *out, const char *file, const char *text, bool is_own);

/* Every generic operation under names of its own, and macros that pick among them. */
void tp_write_generic_operations(FILE *out, int facts);

#endif
