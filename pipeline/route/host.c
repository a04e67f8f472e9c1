#include "src/policy/route.h"

#include "problems/error.h"

/* The kernel takes an index apart by float division, as a row-major position or tap number. */
bool tp_can_route(const tp_pass *pass) {
    const bool by_tap = pass->choices.indexing == TP_INDEX_IS_LABEL;
    int64_t places = 1;
    for (int axis = TP_W; axis >= TP_D; axis--) {
        const tp_geometry *g = tp_geometry_on(pass, axis);
        if (g->input + g->before + g->after + g->length + g->stride >= 1 << 20 ||
            (!by_tap && g->input > 1 && pass->index_stride[axis] != places))
            return false;
        places *= by_tap ? g->length : g->input;
    }
    return places < 1 << 30 && tp_pass_is_routed(pass) && pass->chip->vendor == TP_VENDOR_CPU &&
           !pass->generic && !pass->choices.adaptive && !pass->choices.dilated &&
           pass->choices.rounding_type == TP_NO_TYPE;
}

tilepool_status tp_lay_out_route(const tp_pass *pass, tp_launch *launch,
                                 int64_t per_unit[TP_AXES]) {
    if (!tp_can_route(pass))
        return tp_fail(
            TILEPOOL_UNSUPPORTED,
            "pipeline route is for the gradient of a selection on cpu, with an undilated "
            "sliding window and row-major indices");
    const tp_key *key = &launch->key;
    const int64_t room =
        TP_BOX_BYTES / (key->lane_bytes * (key->choices.long_sum ? 2 : 1)) / key->width;
    /* In packs. Halving the axis that spans most windows adds the fewest outputs that two boxes
     * read. */
    int64_t box[3], unit[3] = {1, 1, key->lane_axis == TP_W ? key->width : 1};
    for (int i = 0; i < 3; i++)
        box[i] = tp_ceil_div(pass->axis[i].input, unit[i]);
    while (box[0] * box[1] * box[2] > room) {
        int halved = 0;
        for (int i = 1; i < 3; i++)
            if (box[i] > 1 &&
                (box[halved] == 1 || box[i] * unit[i] * pass->axis[halved].length >
                                         box[halved] * unit[halved] * pass->axis[i].length))
                halved = i;
        box[halved] = tp_ceil_div(box[halved], 2);
    }
    for (int i = 0; i < 3; i++)
        launch->args.box[i] = per_unit[TP_D + i] = box[i] * unit[i];
    return TILEPOOL_OK;
}
