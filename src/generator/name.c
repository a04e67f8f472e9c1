/* What a profiler calls a kernel. */
#include "problems/operation.h"
#include "src/generator/generator.h"

#include <stdio.h>

/* A generic kernel takes any element type, so it is named after its lanes. */
static tilepool_type named_type(const tp_key *key) {
    if (key->generic)
        return !key->float_lanes      ? TILEPOOL_I64
               : key->lane_bytes == 8 ? TILEPOOL_F64
                                      : TILEPOOL_F32;
    return (tilepool_type)(key->backward ? key->choices.dest_type : key->choices.source_type);
}

void tp_kernel_name(const tp_key *key, char name[TP_KERNEL_NAME_CAPACITY]) {
    snprintf(name, TP_KERNEL_NAME_CAPACITY, "tilepool_%s_%s_%s_%s", key->pipeline,
             key->generic ? "generic" : tp_op_name((tilepool_op)key->choices.op),
             tp_type_name(named_type(key)), key->backward ? "backward" : "forward");
}
