#include "src/plan/same_bits.h"

#include "problems/ending.h"
#include "problems/types.h"
#include "src/pass/from_job.h"

bool tp_order_matters(const tp_job *job, const tp_chip *chip) {
    if (tp_has_boxes(&job->window))
        return false; /* all of roi's kernels add in one order */
    const tp_pass pass = tp_pass_of_job(job, chip, true);
    /* Two terms have one sum in either order. */
    return tp_sums_may_round(&pass) && tp_max_inputs(&pass) > 2;
}

static bool adds_in_axis_order(const tp_schedule *schedule) {
    for (int i = schedule->main; i < schedule->count; i++)
        if (!schedule->launch[i].in_axis_order)
            return false;
    return true;
}

static bool have_same_lanes(const tp_key *one, const tp_key *other) {
    return one->lane_bytes == other->lane_bytes && one->float_lanes == other->float_lanes;
}

bool tp_gives_same_bits(const tp_job *job, const tp_chip *chip, const tp_schedule *one,
                        const tp_schedule *other) {
    /* A norm that leaves its range is worked out again, in ways that differ among kernels. */
    if (tp_op_has(&job->op, TP_NORM | TP_MOMENTS) || job->problem.op == TILEPOOL_OWN)
        return false;
    /* A GPU's kernels leave the sign of a zero and the payload of a NaN to their order. */
    const tilepool_type stored = job->backward ? job->problem.in_type : job->problem.out_type;
    if (chip->vendor != TP_VENDOR_CPU && tp_type_is_float(stored))
        return false;
    /* An ending is rounded in the lanes' type. */
    const tp_key *last = &one->launch[one->count - 1].key;
    if (tp_ending_acts(&job->ending) &&
        !have_same_lanes(last, &other->launch[other->count - 1].key))
        return false;
    return !tp_order_matters(job, chip) || (adds_in_axis_order(one) && adds_in_axis_order(other));
}
