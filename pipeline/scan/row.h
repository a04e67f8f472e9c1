/* scan along the lanes' own axis, on a CPU. A running prefix cannot cross the lanes of a pack, so
 * the windows of a whole row grow together instead: each round joins two of them into one twice as
 * long, and adds a tap if the window's length has that bit.
 *
 * Windows that reach too far for that all have the same middle. The row leaves it out, and it is
 * reduced once and merged in at the end. */
#pragma once
#include "tile/axis.h"

#if TP_GENERIC
#define TP_SCAN_AXIS ((int)a->axis)
#define TP_RUN ((int)a->run)
#define TP_SHARES_MIDDLE (a->shares_middle)
#else
#define TP_RUN TP_MOST_RUN
#endif

enum { TP_ROW_LANES = (TP_MOST_RUN + 2) * TP_WIDTH + TP_MOST_ROW_REACH };

typedef struct tp_row {
    _Alignas(TP_LINE_BYTES) tp_value value[TP_VALUES][TP_ROW_LANES];
    _Alignas(TP_LINE_BYTES) tp_int argmax[TP_ROW_LANES];
} tp_row;

TP_FN void tp_put(const tp_args *a, tp_row *row, tp_dim place, tp_state state) {
    TP_EACH_VALUE(k) TP_WRITE(row->value[k] + place, TP_VALUE(state, k));
    if (tp_tracks_argmax(a))
        TP_WRITE(row->argmax + place, state.argmax);
}

/* The states that begin `taps` taps after `place`. */
TP_FN tp_state tp_get(const tp_args *a, const tp_row *row, tp_dim place, tp_dim taps) {
    tp_state state = tp_init(a);
    place += taps * tp_pass_window(a, TP_W).dilation.value;
    TP_EACH_VALUE(k) TP_READ(TP_VALUE(state, k), row->value[k] + place);
    if (tp_tracks_argmax(a))
        TP_READ(state.argmax, row->argmax + place);
    return tp_offset_argmax(a, state, tp_tap_index(a, TP_W, taps));
}

/* Fills both rows from `first` up to `end`, with the terms that lie `skipped` taps further on. */
TP_FN void tp_put_terms(const tp_args *a, tp_coord start, tp_dim first, tp_dim end, tp_dim skipped,
                        tp_row *terms, tp_row *windows) {
    for (tp_dim place = first; place < end; place += TP_WIDTH) {
        const tp_state term = tp_taps_by_lane(a, tp_moved(start, TP_W, place), skipped);
        tp_put(a, terms, place, term);
        tp_put(a, windows, place, term);
    }
}

TP_FN void tp_grow_windows(const tp_args *a, tp_dim count, tp_dim length, const tp_row *terms,
                           tp_row *windows) {
    for (int bit = 62 - __builtin_clzll((tp_u64)length); bit >= 0; bit--) {
        const tp_dim taps = length >> bit, half = taps / 2;
        const tp_dim needed = count + (length - taps) * tp_pass_window(a, TP_W).dilation.value;
        for (tp_dim place = 0; place < needed; place += TP_WIDTH) {
            tp_state state =
                tp_take(a, tp_get(a, windows, place, 0), tp_get(a, windows, place, half));
            if (taps % 2)
                state = tp_take(a, state, tp_get(a, terms, place, taps - 1));
            tp_put(a, windows, place, state);
        }
    }
}

/* Leaves at `place` the reduction of `taps` taps from `start` on, in the lanes below the dilation.
 * The other lanes meanwhile take later taps of the same windows. */
TP_FN void tp_put_middle(const tp_args *a, tp_coord start, tp_dim taps, tp_row *row, tp_dim place) {
    const tp_factor dilation = tp_pass_window(a, TP_W).dilation;
    const tp_dim abreast = tp_most(tp_divide(TP_WIDTH, dilation), 1);
    const tp_dim end = tp_least(taps, tp_first_tap_past(a, TP_W, start));
    tp_dim tap = tp_first_real_tap(a, TP_W, tp_moved(start, TP_W, TP_WIDTH - 1));
    tp_total total = tp_init_total(a);
    while (tap + abreast <= end) {
        tp_state part = tp_init(a);
        for (int i = 0; i < TP_CHUNK / 2 && tap + abreast <= end; i++, tap += abreast)
            part = tp_take(a, part, tp_taps_by_lane(a, start, tap));
        total = tp_accumulate(a, total, part);
    }
    tp_put(a, row, place, total.state);
    for (tp_dim beside = 1; beside < abreast; beside++)
        total.state = tp_merge(a, total.state, tp_get(a, row, place, beside));
    for (; tap < end; tap++)
        total.state = tp_merge(a, total.state, tp_taps_by_lane(a, start, tap));
    tp_put(a, row, place, total.state);
}

/* Windows that are a dilation apart have the same middle, but for its tap indices. */
TP_FN void tp_put_middles(const tp_args *a, tp_coord start, tp_dim taps, tp_dim count,
                          tp_row *row) {
    const tp_dim step = tp_pass_window(a, TP_W).dilation.value;
    for (tp_dim place = 0; place < tp_least(step, count); place += TP_WIDTH)
        tp_put_middle(a, tp_moved(start, TP_W, place), taps, row, place);
    for (tp_dim done = 1; done * step < count; done *= 2)
        for (tp_dim place = 0; place < tp_least(done * step, count - done * step);
             place += TP_WIDTH)
            tp_put(a, row, done * step + place,
                   tp_offset_argmax(a, tp_get(a, row, place, 0), tp_tap_index(a, TP_W, -done)));
}

TP_FN void tp_scan_row(const tp_args *a, tp_coord output) {
    const tp_window window = tp_pass_window(a, TP_W);
    const tp_dim step = window.dilation.value, halo = (window.length - 1) * step;
    const tp_dim extent = tp_output_extent(a, TP_W);
    const tp_dim count = tp_least(TP_RUN * TP_WIDTH, extent - output.at[TP_W]);
    const tp_coord start =
        tp_moved(output, TP_W, TP_BACKWARD ? window.before - halo : -window.before);
    const tp_dim length = TP_SHARES_MIDDLE ? tp_divide_up(count, window.dilation) : window.length;
    const tp_dim places = count + (length - 1) * step + TP_WIDTH;
    const tp_dim seam = TP_SHARES_MIDDLE ? length * step : places;

    tp_row terms, windows;
    tp_put_terms(a, start, 0, tp_least(seam, places), 0, &terms, &windows);
    tp_put_terms(a, start, seam, places, window.length - length, &terms, &windows);
    tp_grow_windows(a, count, length, &terms, &windows);
    if (TP_SHARES_MIDDLE)
        tp_put_middles(a, tp_moved(start, TP_W, seam), window.length - length, count, &terms);
    for (tp_dim place = 0; place < count; place += TP_WIDTH) {
        const tp_coord coord = tp_moved(output, TP_W, place);
        tp_state state = tp_get(a, &windows, place, 0);
        if (TP_SHARES_MIDDLE)
            state = tp_merge(
                a, state,
                tp_offset_argmax(a, tp_get(a, &terms, place, 0), tp_tap_index(a, TP_W, length)));
        tp_prefetch_outputs(a, coord, a->lookahead, 1);
        tp_store_state(a, TP_RARELY(place + TP_WIDTH > count) ? tp_clipped(coord, extent) : coord,
                       state);
    }
}
