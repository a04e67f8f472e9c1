#include "problems/problem.h"

#include "problems/block_shape.h"
#include "problems/error.h"
#include "problems/names.h"
#include "problems/op_mistakes.h"
#include "problems/sized.h"
#include "problems/text.h"
#include "problems/types.h"
#include "tile/types.h"

#include <math.h>

/* Names the operation in a message. Users know their own operation by its file. */
static const char *op_title(const tilepool_problem *problem) {
    return problem->op_source && problem->op_file ? problem->op_file : tp_op_name(problem->op);
}

tilepool_type tp_wide_out_type(const tilepool_problem *problem) {
    if (problem->op == TILEPOOL_COUNT)
        return TILEPOOL_I64;
    if (!tp_is_integer(tp_type_code(problem->in_type)))
        return TILEPOOL_TYPE_DEFAULT;
    if (tp_is_sum(problem))
        return problem->in_type == TILEPOOL_U64 ? TILEPOOL_U64 : TILEPOOL_I64;
    return problem->op == TILEPOOL_VAR || problem->op == TILEPOOL_STD ? TILEPOOL_F64
                                                                      : TILEPOOL_TYPE_DEFAULT;
}

static tilepool_status ask_for_out_type(const tilepool_problem *problem) {
    const char *in = tp_type_name(problem->in_type);
    const char *wide = tp_type_name(tp_wide_out_type(problem));
    if (!tp_is_sum(problem))
        return tp_fail(TILEPOOL_INVALID,
                       "op %s of %s needs an out_type (--out-type), since %s may not hold the "
                       "result: %s does",
                       op_title(problem), in, in, wide);
    return tp_fail(TILEPOOL_INVALID,
                   "op %s of %s needs an out_type (--out-type), since a sum may outgrow its terms: "
                   "%s has the most room, and a sum past the type's range saturates",
                   op_title(problem), in, wide);
}

static tilepool_status resolve_types(tilepool_problem *problem, tilepool_direction direction,
                                     const tp_operation *operation) {
    if (!problem->in_type)
        problem->in_type = TILEPOOL_F32;
    if (!problem->out_type && tp_wide_out_type(problem) && direction == TILEPOOL_FORWARD)
        return ask_for_out_type(problem);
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
    if (tp_type_is_float(compute) || !operation->text)
        return TILEPOOL_OK;
    if (tp_op_has(operation, TP_NORM))
        return tp_fail(TILEPOOL_INVALID, "compute_type %s cannot take the root that op %s needs",
                       tp_type_name(compute), op_title(problem));
    if (!tp_op_has(operation, TP_SELECTS | TP_ADDS))
        return tp_fail(TILEPOOL_INVALID,
                       "compute_type %s cannot hold the state of op %s, which is of floats",
                       tp_type_name(compute), op_title(problem));
    return TILEPOOL_OK;
}

static tilepool_status find_operation(tilepool_problem *problem, bool may_lack_text,
                                      tp_operation *operation) {
    TP_TRY(tp_word_check("op", tp_ops, (int)problem->op));
    if (problem->op_source && !problem->op)
        problem->op = TILEPOOL_OWN;
    if (problem->op_source && problem->op != TILEPOOL_OWN)
        return tp_fail(TILEPOOL_INVALID,
                       "op is %s, but op_source is set; leave op 0 or make it TILEPOOL_OWN",
                       tp_op_name(problem->op));
    if (problem->op_file && !problem->op_source)
        return tp_fail(TILEPOOL_INVALID, "op_file is set, but op_source is NULL; the library opens "
                                         "no file, so put the text there");
    if (problem->op != TILEPOOL_OWN || problem->op_source || !may_lack_text) {
        TP_TRY(tp_operation_of(problem, operation));
        return problem->op == TILEPOOL_OWN ? tp_op_check_text(operation) : TILEPOOL_OK;
    }
    /* The text is missing, so the operation gets every fact that a field may need. Then no field of
     * the problem is refused or reset. */
    *operation =
        (tp_operation){.parameters = TP_MAX_PARAMETERS, .facts = TP_SELECTS | TP_DIVIDES | TP_NORM};
    return TILEPOOL_OK;
}

int tp_parameters_set(const tilepool_problem *problem) {
    int count = TP_MAX_PARAMETERS;
    while (count && problem->op_parameters[count - 1] == 0)
        count--;
    return count;
}

tilepool_status tp_check_parameter_count(const tilepool_problem *problem,
                                         const tp_operation *operation, int count) {
    if (count > operation->parameters)
        return tp_fail(TILEPOOL_INVALID, "op_parameters has %d value%s, but op %s takes %d", count,
                       count == 1 ? "" : "s", op_title(problem), operation->parameters);
    return TILEPOOL_OK;
}

static tilepool_status check_parameters(const tilepool_problem *problem,
                                        const tp_operation *operation) {
    const int count = tp_parameters_set(problem);
    for (int i = 0; i < count; i++)
        if (!isfinite(problem->op_parameters[i]))
            return tp_fail(TILEPOOL_INVALID, "op_parameters is %s; each must be finite",
                           tp_reals_text(problem->op_parameters, count).chars);
    if (operation->text && tp_op_has(operation, TP_NORM) && problem->op_parameters[0] != 0)
        return tp_fail(TILEPOOL_INVALID, "op_parameters is %s, but op %s takes its power as p",
                       tp_reals_text(problem->op_parameters, count).chars, op_title(problem));
    return tp_check_parameter_count(problem, operation, count);
}

static tilepool_status check_gradient(const tilepool_problem *problem,
                                      const tp_operation *operation) {
    if (!tp_op_has_gradient(operation))
        return tp_fail(TILEPOOL_INVALID,
                       "op %s has no slope, so it has no gradient; give it op_slope and "
                       "OP_FACTS(slope), or another kind of slope",
                       op_title(problem));
    const bool in = !tp_type_is_float(problem->in_type);
    if (in || !tp_type_is_float(problem->out_type))
        return tp_fail(TILEPOOL_INVALID, "%s is %s, but a gradient needs a float type",
                       in ? "in_type" : "out_type",
                       tp_type_name(in ? problem->in_type : problem->out_type));
    return TILEPOOL_OK;
}

static tilepool_status check_operation(const tilepool_problem *problem,
                                       const tp_operation *operation) {
    TP_TRY(check_parameters(problem, operation));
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
                       op_title(problem));
    return TILEPOOL_OK;
}

/* Leaves `fill` NaN unless a forward run may store it. */
static tilepool_status resolve_counts(tilepool_problem *problem, tilepool_direction direction) {
    const bool is_ddof = problem->ddof < 0;
    if (is_ddof || problem->min_count < 0)
        return tp_fail(TILEPOOL_INVALID, "%s is %s; it must not be negative",
                       is_ddof ? "ddof" : "min_count",
                       tp_list_text(is_ddof ? &problem->ddof : &problem->min_count, 1).chars);
    if (problem->given & ~(uint64_t)TILEPOOL_GIVEN_FILL)
        return tp_fail(TILEPOOL_INVALID, "problem.given has bits beside TILEPOOL_GIVEN_FILL");
    if (direction == TILEPOOL_UNPOOL)
        problem->min_count = 0;
    const bool fills = problem->min_count && direction == TILEPOOL_FORWARD;
    if (!fills || isnan(problem->fill) || (problem->fill == 0 && !problem->given))
        problem->fill = NAN;
    problem->given = TILEPOOL_GIVEN_FILL;
    if (!fills || tp_type_takes(problem->out_type, problem->fill))
        return TILEPOOL_OK;
    return tp_fail(TILEPOOL_INVALID,
                   "min_count needs a fill (--fill) that the output's type holds, and %s has no %s",
                   tp_type_name(problem->out_type), tp_real_text(problem->fill).chars);
}

static void reset_unread_fields(tilepool_problem *problem, const tp_operation *operation,
                                bool unpools) {
    for (int i = 0; i < TP_MAX_PARAMETERS; i++)
        problem->op_parameters[i] += 0.0; /* a line leaves out a zero, and so its sign */
    if (unpools)
        problem->compute_type = TILEPOOL_TYPE_DEFAULT;
    /* Integers have no NaN to omit, but a window of them may be empty. */
    if (unpools || (problem->nan == TILEPOOL_NAN_OMIT && !tp_type_is_float(problem->in_type) &&
                    !tp_op_has(operation, TP_SELECTS | TP_DIVIDES)))
        problem->nan = TILEPOOL_NAN_PROPAGATE;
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
    if (!tp_op_has(operation, TP_MOMENTS))
        problem->ddof = 0;
    if (!tp_op_has(operation, TP_NORM) || problem->p == 0)
        problem->p = 2;
}

tilepool_status tp_problem_resolve(const tilepool_problem *given, tilepool_direction direction,
                                   bool may_lack_text, tilepool_problem *problem,
                                   tp_operation *operation) {
    *problem = (tilepool_problem){.size = sizeof *problem};
    if (given)
        TP_TRY(tp_read_sized("problem", given, TP_SIZE_THROUGH(tilepool_problem, p), problem,
                             sizeof *problem));
    problem->output_index = problem->output_index || direction == TILEPOOL_UNPOOL;
    TP_TRY(find_operation(problem, may_lack_text, operation));
    TP_TRY(check_operation(problem, operation));
    TP_TRY(resolve_types(problem, direction, operation));
    TP_TRY(resolve_counts(problem, direction));
    if (direction == TILEPOOL_BACKWARD)
        TP_TRY(check_gradient(problem, operation));
    if (tp_block_shape_given(&problem->block_shape))
        TP_TRY(tp_block_shape_check(&problem->block_shape));
    reset_unread_fields(problem, operation, direction == TILEPOOL_UNPOOL);
    return TILEPOOL_OK;
}

tilepool_status tilepool_problem_steps(const tilepool_problem *problem, int wave_width,
                                       int *cross_lane, int *cross_wave) {
    tilepool_problem resolved;
    tp_operation operation;
    tp_block_layout layout;
    TP_TRY(tp_problem_resolve(problem, TILEPOOL_FORWARD, true, &resolved, &operation));
    TP_TRY(tp_block_shape_layout(&resolved.block_shape, wave_width, &layout));
    if (cross_lane)
        *cross_lane = layout.lanes[1] > 1;
    if (cross_wave)
        *cross_wave = resolved.block_shape.waves[1] > 1;
    return TILEPOOL_OK;
}
