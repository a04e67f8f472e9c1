#include "problems/ignored.h"

#include "problems/names.h"

static const char *when(bool ignored, const char *reason) {
    return ignored ? reason : NULL;
}

const char *tp_why_ignored(const tp_flags *flags, const tp_job *job, tp_flag flag) {
    const char *const *given = flags->value;
    const tilepool_problem *problem = &job->problem;
    const bool selects = tp_op_selects(&job->op);
    const bool own = problem->op == TILEPOOL_OWN;
    if (!given[flag])
        return NULL;
    switch (flag) {
    case TP_FLAG_NAN:     /* asking a sum to propagate NaN asks for what it does */
        if (job->unpools) /* it takes the flags of the pooling that made the indices */
            return NULL;
        return when(!selects && tp_word_find(tp_nan_modes, given[flag])->value == TILEPOOL_NAN_SKIP,
                    own ? "the operation does not select, so it can only omit NaN"
                        : "only max, min and absmax can skip NaN");
    case TP_FLAG_DIVISOR:
        return when(!tp_op_has(&job->op, TP_DIVIDES),
                    own ? "the operation lacks the fact `divides`" : "only avg divides");
    case TP_FLAG_P:
        return when(!tp_op_has(&job->op, TP_NORM), "only lp takes a power");
    case TP_FLAG_DDOF:
        return when(!tp_op_has(&job->op, TP_MOMENTS), "only var and std take it");
    case TP_FLAG_FILL:
        return when(!given[TP_FLAG_MIN_COUNT], "only a window below a least count is filled");
    case TP_FLAG_BORDER:
        return when(job->window.border && !given[TP_FLAG_PAD] && !given[TP_FLAG_PAD_BEFORE] &&
                        !given[TP_FLAG_PAD_AFTER],
                    "it is what the padding reads, and the job has no padding");
    case TP_FLAG_COMPUTE_TYPE:
        return when(selects && !own && !job->backward,
                    "max, min and absmax are exact, and form no sum");
    case TP_FLAG_INDEX_TYPE:
    case TP_FLAG_INDEX_MODE:
    case TP_FLAG_INDEX_STRIDES:
        return when(!problem->output_index, "the job has no indices");
    case TP_FLAG_DX_STRIDES:
        return when(!job->backward, "only a gradient has a dx");
    case TP_FLAG_ROUNDING:
        return tp_why_no_rounding(&job->window);
    case TP_FLAG_PAD:
        return when(job->window.padding == TILEPOOL_PAD_EXPLICIT && given[TP_FLAG_PAD_BEFORE] &&
                        given[TP_FLAG_PAD_AFTER],
                    "each side has been given its own padding");
    case TP_FLAG_OUT_LAYOUT:
        return when(given[TP_FLAG_Y_STRIDES], "y has been given its own strides");
    default:
        return NULL;
    }
}
