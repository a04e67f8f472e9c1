/* scan along the lanes' own axis, on a CPU. A running prefix cannot cross the lanes of a pack, so
 * the windows of a whole row grow together instead: each round joins two of them into one twice as
 * long, and adds a tap if the window's length has that bit. */
#pragma once
#include "tile/view/axis.h"

#if TP_ON_CPU

enum { TP_ROW_LANES = (TP_RUN + 2) * TP_WIDTH + TP_MOST_ROW_REACH };

typedef struct tp_row {
    _Alignas(TP_LINE_BYTES) tp_value value[TP_VALUES][TP_ROW_LANES];
    _Alignas(TP_LINE_BYTES) tp_int label[TP_ROW_LANES];
} tp_row;

TP_FN void tp_put(const tp_args *a, tp_row *row, tp_coord place, tp_state state) {
    TP_EACH_VALUE(k) TP_WRITE(row->value[k] + place, TP_VALUE(state, k));
    if (tp_labelled(a))
        TP_WRITE(row->label + place, state.label);
}

/* The states that begin `taps` taps after `place`. */
TP_FN tp_state tp_get(const tp_args *a, const tp_row *row, tp_coord place, tp_coord taps) {
    tp_state state = tp_init(a);
    place += taps * tp_pass_window(a, TP_W).dilation.value;
    TP_EACH_VALUE(k) TP_READ(TP_VALUE(state, k), row->value[k] + place);
    if (tp_labelled(a))
        TP_READ(state.label, row->label + place);
    return tp_relabel(a, state, tp_tap_label(a, TP_W, taps));
}

TP_FN void tp_scan_row(const tp_args *a, tp_spot dest) {
    const tp_window window = tp_pass_window(a, TP_W);
    const tp_coord step = window.dilation.value, halo = (window.length - 1) * step;
    const tp_coord extent = tp_dest_extent(a, TP_W);
    const tp_coord count = tp_least(TP_RUN * TP_WIDTH, extent - dest.at[TP_W]);
    const tp_spot start = tp_moved(dest, TP_W, TP_BACKWARD ? window.before - halo : -window.before);

    tp_row terms, windows;
    for (tp_coord place = 0; place < count + halo + TP_WIDTH; place += TP_WIDTH) {
        const tp_state term = tp_terms_by_lane(a, tp_moved(start, TP_W, place));
        tp_put(a, &terms, place, term);
        tp_put(a, &windows, place, term);
    }
    for (int bit = 62 - __builtin_clzll((tp_u64)window.length); bit >= 0; bit--) {
        const tp_coord taps = window.length >> bit, half = taps / 2;
        const tp_coord needed = count + (window.length - taps) * step;
        for (tp_coord place = 0; place < needed; place += TP_WIDTH) {
            tp_state state =
                tp_take(a, tp_get(a, &windows, place, 0), tp_get(a, &windows, place, half));
            if (taps % 2)
                state = tp_take(a, state, tp_get(a, &terms, place, taps - 1));
            tp_put(a, &windows, place, state);
        }
    }
    for (tp_coord place = 0; place < count; place += TP_WIDTH) {
        const tp_spot spot = tp_moved(dest, TP_W, place);
        tp_prefetch_dests(a, spot, a->lookahead, 1);
        tp_store_state(a, TP_RARELY(place + TP_WIDTH > count) ? tp_clipped(spot, extent) : spot,
                       tp_get(a, &windows, place, 0));
    }
}

#endif
