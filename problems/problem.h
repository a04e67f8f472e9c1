/* Checks a tilepool_problem. */
#ifndef TP_PROBLEM_H
#define TP_PROBLEM_H

#include "problems/operation.h"

/* Fills in the defaults, and resets to theirs the fields that the operation does not read, so that
 * equal problems have equal bytes. `given` may be NULL. */
tilepool_status tp_problem_resolve(const tilepool_problem *given, tilepool_problem *problem,
                                   tp_operation *operation);

#endif
