/* box: any window whose inputs fit a buffer on a CPU thread's stack.
 *
 * A thread copies the inputs of a box of outputs into its buffer, with a pack of channels at each
 * position, so the lanes are full however small a plane is. In channels first that copy transposes.
 * It then reduces one axis at a time, from a table of window bounds that all channels share:
 *
 *     inputs            along W     along H
 *     a b c d e          . .
 *     f g h i j   -->    . .   -->    x x    -->  store
 *     k l m n o          . .          x x
 *     p q r s t          . .
 *
 *     bounds:        [0,3) [2,5)  [0,2) [2,4)
 *
 * The gradient of a selection cannot be taken one axis at a time, so it scatters instead. */
#pragma once
#include "pipeline/box/reduce.h"
#include "pipeline/box/scatter.h"

TP_FN void tp_work(const tp_args *a, tp_coord item) {
    const tp_channels channels = tp_channels_of(a, item);
    if (channels.first >= a->channels)
        return;
    tp_real column_taps[TP_MAX_SIDE];
    tp_box outputs = {item, {0}, column_taps}, inputs = outputs;
    tp_axis_bounds bounds[3];
    tp_place_boxes(a, &outputs, &inputs, bounds);
    tp_count_column_taps(a, TP_BACKWARD ? &inputs : &outputs, column_taps);

    tp_pack buffer[TP_BOX_BYTES / sizeof(tp_pack)];
    tp_pack *second_buffer = buffer + a->second_buffer * tp_packs_in_state(a);
    for (tp_dim channel = channels.first; channel < channels.end; channel += TP_WIDTH) {
        tp_move_box_to_channel(&outputs, channel, channels.end);
        tp_move_box_to_channel(&inputs, channel, channels.end);
        tp_load_box(a, &inputs, buffer);
        tp_pack *results = tp_scatters(a)
                               ? tp_scatter_box(a, &outputs, bounds, buffer, second_buffer)
                               : tp_reduce_box(a, &inputs, bounds, buffer, second_buffer);
        tp_store_box(a, &outputs, results);
    }
}

#include TP_ENTRY
