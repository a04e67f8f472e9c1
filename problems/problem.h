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

/* Some results do not fit the input's type: a sum or a variance of integers, and a count. Returns
 * the type that does hold them, or else TILEPOOL_TYPE_DEFAULT. Such a job must name its out_type,
 * since the input's would silently spoil the result, and a wider one overrun the caller's y. */
tilepool_type tp_wide_out_type(const tilepool_problem *problem);

/* Returns true for a sum or a sumsq. */
static inline bool tp_is_sum(const tilepool_problem *problem) {
    return problem->op == TILEPOOL_SUM || problem->op == TILEPOOL_SUMSQ;
}

/* Refuses `count` op_parameters if the operation takes fewer. */
tilepool_status tp_check_parameter_count(const tilepool_problem *problem,
                                         const tp_operation *operation, int count);

/* Returns the number of op_parameters up to the last one that is not 0. */
int tp_parameters_set(const tilepool_problem *problem);

#endif
