/* Names in generated source: what a profiler calls a kernel, and those that the user gives. */
#include "problems/operation.h"
#include "problems/types.h"
#include "src/generator/generator.h"

#include <stdio.h>

/* A generic kernel takes any element type, so it is named after its lanes. */
static int named_type(const tp_key *key) {
    if (key->generic)
        return !key->float_lanes ? TP_I64 : key->lane_bytes == 8 ? TP_F64 : TP_F32;
    return key->backward ? key->choices.output_type : key->choices.input_type;
}

void tp_kernel_name(const tp_key *key, char name[TP_KERNEL_NAME_CAPACITY]) {
    if (!key->choices.facts && key->choices.window_kind == TP_ROIS) { /* it only lists bins */
        snprintf(name, TP_KERNEL_NAME_CAPACITY, "tilepool_%s_%s", key->pipeline,
                 tp_code_name(named_type(key)));
        return;
    }
    snprintf(name, TP_KERNEL_NAME_CAPACITY, "tilepool_%s_%s_%s_%s", key->pipeline,
             key->generic ? "generic" : tp_op_name((tilepool_op)key->choices.op),
             tp_code_name(named_type(key)), key->backward ? "backward" : "forward");
}

bool tp_is_identifier(const char *name) {
    static const char letters[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return *name > '9' && name[strspn(name, letters)] == '\0' &&
           strlen(name) <= TP_LONGEST_IDENTIFIER;
}
