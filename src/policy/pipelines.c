#include "src/policy/pipelines.h"

#define DECLARE(name, NAME) extern const tp_pipeline_def tp_pipeline_##name;
#define ADDRESS(name, NAME) &tp_pipeline_##name,
TP_EACH_PIPELINE(DECLARE)
const tp_pipeline_def *const tp_pipelines[TP_PIPELINES] = {TP_EACH_PIPELINE(ADDRESS)};

const char *tp_refusal(const tp_pipeline_def *pipeline, const tp_pass *pass) {
    if (!tp_rules_on(pipeline, pass->chip)->choose)
        return tp_on_cpu(pass) ? "is for GPUs" : "is for cpu";
    if (tp_has_boxes(&pass->window) && !(pipeline->supports & TP_BOXES_AS_WINDOWS))
        return "does not pool boxes";
    if (tp_bounds_are_data(pass) && !(pipeline->supports & TP_BOUNDS_AS_DATA))
        return "does not pool ranges";
    if (pass->choices.border && !(pipeline->supports & TP_BORDERS))
        return "reads no border";
    if (tp_values(pass) > 1 && !(pipeline->supports & TP_MANY_VALUES))
        return "has no state of several values";
    if (pass->choices.replaces && !(pipeline->supports & TP_IN_ROW_ORDER))
        return "cannot unpool windows that overlap";
    if (pass->backward && tp_pass_has(pass, TP_SLOPE) && !(pipeline->supports & TP_WINDOW_SLOPES))
        return "has no gradient by op_slope";
    return pipeline->refusal ? pipeline->refusal(pass) : NULL;
}

const tp_pipeline_def *tp_best_pipeline(const tp_pass *pass) {
    for (int i = 0; i < TP_PIPELINES; i++) {
        const tp_rules *rules = tp_rules_on(tp_pipelines[i], pass->chip);
        if (rules->is_best && !tp_refusal(tp_pipelines[i], pass) && rules->is_best(pass))
            return tp_pipelines[i];
    }
    return &tp_pipeline_span;
}

const tp_pipeline_def *tp_pipeline_with(unsigned feature) {
    for (int i = 0; i < TP_PIPELINES; i++)
        if (tp_pipelines[i]->supports & feature)
            return tp_pipelines[i];
    return &tp_pipeline_span;
}
