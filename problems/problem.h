/* Checks a tilepool_problem, which holds the operation, the types and their options. */
#ifndef TP_PROBLEM_H
#define TP_PROBLEM_H

#include "problems/operation.h"

/* Fills in the defaults. Fields that the operation does not read are reset to their defaults, so
 * that equal problems have equal bytes. `given` may be NULL. For `may_lack_text`, see
 * tp_job_outline. */
tilepool_status tp_problem_resolve(const tilepool_problem *given, tilepool_direction direction,
                                   bool may_lack_text, tilepool_problem *problem,
                                   tp_operation *operation);

/* Returns true for a sum or a sumsq of integers, whose out_type has no default. */
bool tp_sums_integers(const tilepool_problem *problem);

/* Returns u64 for u64, and i64 for every other type. */
tilepool_type tp_widest_sum_type(tilepool_type in_type);

/* Refuses `count` op_parameters if the operation takes fewer. */
tilepool_status tp_check_parameter_count(const tilepool_problem *problem,
                                         const tp_operation *operation, int count);

/* Returns the number of op_parameters up to the last one that is not 0. */
int tp_parameters_set(const tilepool_problem *problem);

#endif
