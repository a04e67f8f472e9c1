#include "src/pass/generic.h"

#include "src/generator/operations.h"

tp_key tp_generic_key_like(const tp_key *key, const tp_pass *pass,
                           const tp_pipeline_def *pipeline) {
    const tp_chip *chip = pass->chip;
    const bool has_all = tp_is_fully_generic(pass), channels_last = pass->contiguous_axis == TP_C;
    const bool on_cpu = chip->vendor == TP_VENDOR_CPU;
    const bool has_moments = tp_pass_has(pass, TP_MOMENTS);
    /* The rare kinds have one kernel each. On a CPU a pack of channels shares its divisions. */
    const bool wide = on_cpu || key->wide || !key->float_lanes;
    tp_key generic = {
        .threads = on_cpu ? 1 : TP_USUAL_THREADS,
        .backward = key->backward,
        .generic = has_all ? TP_ALL_CHOICES : TP_USUAL_CHOICES,
        .views = TP_OPERANDS,
        .slots = 0xba9876543210,
        .choices = {.facts = tp_generic_facts(pass->op.facts) & (has_all ? ~0 : ~TP_NORM),
                    .counts = has_all && !has_moments},
        .op_values = key->op_values,
        .lane_bytes = key->lane_bytes,
        .float_lanes = key->float_lanes,
        .width = on_cpu ? chip->vector_bytes / key->lane_bytes : 1,
        .lane_axis = key->lane_axis,
        .lanes_in_window = key->lanes_in_window,
        .prefetches = !has_all,
        .constants = key->constants,
        .tails = on_cpu,
        .wide = wide,
        .spatial_axes = 3,
        .fastest_axis = !on_cpu && !wide && channels_last ? TP_C : TP_W,
        .padded = 1};
    if (pipeline->supports & TP_COMMON_FORM && key->lane_axis == TP_C &&
        tp_is_common_generic(pass)) {
        generic.generic = TP_GEOMETRY_CHOICES;
        generic.choices = (tp_choices){.op = key->choices.op,
                                       .facts = key->choices.facts,
                                       .input_type = TP_F32,
                                       .output_type = TP_F32,
                                       .sizes = key->choices.sizes};
    }
    memcpy(generic.pipeline, key->pipeline, sizeof key->pipeline);
    memcpy(generic.constant, key->constant, sizeof key->constant);
    memcpy(generic.declarations, key->declarations, sizeof key->declarations);
    return generic;
}
