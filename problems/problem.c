#include "problems/problem.h"

#include "problems/block_shape.h"
#include "problems/error.h"
#include "problems/job.h"
#include "problems/names.h"
#include "problems/text.h"

#include <math.h>

static tilepool_status resolve_types(tilepool_problem *problem) {
    if (!problem->in_type)
        problem->in_type = TILEPOOL_F32;
    if (!problem->out_type)
        problem->out_type = problem->in_type;
    if (!problem->index_type)
        problem->index_type = TILEPOOL_I64;
    TP_TRY(tp_word_check("in_type", tp_element_types, (int)problem->in_type));
    TP_TRY(tp_word_check("out_type", tp_element_types, (int)problem->out_type));
    TP_TRY(tp_word_check("index_type", tp_index_types, (int)problem->index_type));

    const tilepool_type compute = problem->compute_type;
    if (!compute)
        return TILEPOOL_OK;
    TP_TRY(tp_word_check("compute_type", tp_compute_types, (int)compute));
    if (!tp_type_is_float(compute) && tp_type_is_float(problem->in_type))
        return tp_fail(TILEPOOL_INVALID, "compute_type %s needs an integer input, not %s",
                       tp_type_name(compute), tp_type_name(problem->in_type));
    if (!tp_type_is_float(compute) && problem->op == TILEPOOL_LP)
        return tp_fail(TILEPOOL_INVALID, "compute_type %s cannot take the root that op lp needs",
                       tp_type_name(compute));
    return TILEPOOL_OK;
}

static tilepool_status check_operation(const tilepool_problem *problem, tp_operation *operation) {
    TP_TRY(tp_word_check("op", tp_ops, (int)problem->op));
    TP_TRY(tp_operation_of(problem, operation));
    TP_TRY(tp_word_check("nan", tp_nan_modes, (int)problem->nan));
    TP_TRY(tp_word_check("index_mode", tp_index_modes, (int)problem->index_mode));
    if (problem->divisor != TILEPOOL_DIVISOR_NUMBER)
        TP_TRY(tp_word_check("divisor", tp_divisors, (int)problem->divisor));
    if (problem->divisor == TILEPOOL_DIVISOR_NUMBER && !problem->divisor_number)
        return tp_fail(TILEPOOL_INVALID, "divisor is the number 0");
    if (problem->divisor != TILEPOOL_DIVISOR_NUMBER && problem->divisor_number)
        return tp_fail(TILEPOOL_INVALID,
                       "divisor_number is %s, but divisor is not TILEPOOL_DIVISOR_NUMBER",
                       tp_list_text(&problem->divisor_number, 1).chars);
    if (!isfinite(problem->p) || problem->p < 0)
        return tp_fail(TILEPOOL_INVALID, "p is %s; it must be finite and above 0",
                       tp_real_text(problem->p).chars);
    if (problem->output_index && !tp_op_selects(operation))
        return tp_fail(TILEPOOL_INVALID,
                       "op %s selects no tap, so it has no indices; max, min and absmax do",
                       tp_op_name(problem->op));
    return TILEPOOL_OK;
}

static void reset_unread_fields(tilepool_problem *problem, const tp_operation *operation) {
    problem->output_index = problem->output_index != 0;
    if (!problem->output_index) {
        problem->index_type = TILEPOOL_I64;
        problem->index_mode = TILEPOOL_INDEX_PLANE;
    }
    if (!tp_op_selects(operation) && problem->nan == TILEPOOL_NAN_SKIP)
        problem->nan = TILEPOOL_NAN_PROPAGATE;
    if (!tp_op_has(operation, TP_DIVIDES)) {
        problem->divisor = TILEPOOL_DIVISOR_VALID;
        problem->divisor_number = 0;
    }
    if (!tp_op_has(operation, TP_NORM) || problem->p == 0)
        problem->p = 2;
}

tilepool_status tp_problem_resolve(const tilepool_problem *given, tilepool_problem *problem,
                                   tp_operation *operation) {
    *problem = (tilepool_problem){.size = sizeof *problem};
    if (given)
        TP_TRY(tp_read_sized("problem", given, TP_SIZE_THROUGH(tilepool_problem, p), problem,
                             sizeof *problem));
    if (problem->op_source && problem->op == TILEPOOL_MAX)
        problem->op = TILEPOOL_OWN;
    TP_TRY(check_operation(problem, operation));
    TP_TRY(resolve_types(problem));
    if (tp_block_shape_given(&problem->block_shape))
        TP_TRY(tp_block_shape_check(&problem->block_shape));
    reset_unread_fields(problem, operation);
    return TILEPOOL_OK;
}

tilepool_status tilepool_problem_steps(const tilepool_problem *problem, int wave_width,
                                       int *cross_lane, int *cross_wave) {
    tilepool_problem resolved;
    tp_operation operation;
    tp_block_layout layout;
    TP_TRY(tp_problem_resolve(problem, &resolved, &operation));
    TP_TRY(tp_block_shape_layout(&resolved.block_shape, wave_width, &layout));
    if (cross_lane)
        *cross_lane = layout.lanes[1] > 1;
    if (cross_wave)
        *cross_wave = resolved.block_shape.waves[1] > 1;
    return TILEPOOL_OK;
}
