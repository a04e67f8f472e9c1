#include "src/pass/pass.h"

#include "problems/tensor.h"

int64_t tp_input_extent(const tp_pass *pass, int axis) {
    return pass->operand[TP_INPUT].tensor.extent[axis];
}

int64_t tp_output_extent(const tp_pass *pass, int axis) {
    return pass->operand[TP_OUTPUT].tensor.extent[axis];
}

int64_t tp_input_elements(const tp_pass *pass) {
    return tp_tensor_elements(&pass->operand[TP_INPUT].tensor) / tp_input_extent(pass, TP_N);
}

int64_t tp_output_elements(const tp_pass *pass) {
    return tp_tensor_elements(&pass->operand[TP_OUTPUT].tensor) / tp_output_extent(pass, TP_N);
}

bool tp_strides_are_unsigned(const tp_pass *pass) {
    for (int i = 0; i < TP_OPERANDS; i++)
        for (int axis = 0; axis < TP_AXES; axis++)
            if (pass->operand[i].size && pass->operand[i].tensor.stride[axis] < 0)
                return false;
    return true;
}

bool tp_pass_scatters(const tp_pass *pass) {
    return pass->backward && pass->choices.indexing != TP_NO_INDICES;
}

bool tp_pass_selects(const tp_pass *pass) {
    return !pass->backward && tp_pass_has(pass, TP_SELECTS);
}

bool tp_calls_pow(const tp_pass *pass) {
    return tp_pass_has(pass, TP_NORM) && pass->choices.power <= TP_ANY_POWER;
}

bool tp_is_fully_generic(const tp_pass *pass) {
    const tp_choices *c = &pass->choices;
    /* Each faster generic kernel adds seconds to every build, so only the usual jobs and chips
     * have one. */
    const bool has_wide_vectors = pass->chip->vector_bytes > TP_CHUNK_BYTES;
    const bool is_rare = c->rounding_type || c->skips_nan || c->masked || c->counts || c->ending ||
                         c->empty_is_nan || c->border || c->least_count || c->replaces ||
                         c->window_kind == TP_RANGES || tp_pass_has(pass, TP_NORM | TP_MOMENTS);
    return pass->generic &&
           (!tp_on_cpu(pass) || !has_wide_vectors || pass->lane_bytes != 4 || is_rare);
}

bool tp_is_common_generic(const tp_pass *pass) {
    const tp_choices *c = &pass->choices;
    return pass->generic && !tp_is_fully_generic(pass) && !pass->backward &&
           (c->op == TILEPOOL_MAX || c->op == TILEPOOL_AVG) && c->input_type == TP_F32 &&
           c->output_type == TP_F32 && c->indexing == TP_NO_INDICES;
}

bool tp_sums_may_round(const tp_pass *pass) {
    return !tp_pass_selects(pass) && !pass->exact_sums;
}
