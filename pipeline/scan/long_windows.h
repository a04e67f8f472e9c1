/* scan on a CPU, where the lanes lie along the reduced axis and the windows are long.
 *
 * This is the method of tile/prefix_suffix.h, with a pack of neighbouring inputs at each step. A
 * pack is scanned within itself (lanes.h), and then merged with the total of the packs before it.
 * The last tap of the tile's first window is the pivot:
 *
 *     inputs     [< < < <][< < < <][= = = =][= =] | [> > > >][> > > >]
 *     outputs    [o o o o][o o o o]    middle   pivot
 *
 * A dilation of more than a pack gives each work item one pack of its phases. */
#pragma once
#include "pipeline/scan/lanes.h"
#include "pipeline/scan/tile.h"

/* The longer a tile, the more outputs share its middle. Narrow packs leave the stack room for more.
 */
enum {
    TP_MAX_SUFFIX_PACKS = (TP_WIDTH > 8 ? 2 : 4) * TP_MAX_TILE,
    TP_PACKS_IN_CHUNK = TP_CHUNK / 2
};

/* The total of the packs so far. It is kept in two levels so that a long sum stays accurate. */
typedef struct tp_carry {
    tp_accumulator earlier;
    tp_state chunk;
    int packs;
} tp_carry;

TP_FN tp_carry tp_carry_of(const tp_args *a, tp_state state) {
    return (tp_carry){{state, tp_splat(0)}, tp_init(a), 0};
}

TP_FN tp_state tp_carried(const tp_args *a, const tp_carry *carry) {
    return tp_merge(a, carry->earlier.state, carry->chunk);
}

TP_FN void tp_add_to_carry(const tp_args *a, tp_carry *carry, tp_state state) {
    carry->chunk = tp_merge(a, carry->chunk, state);
    if (tp_long_sum(a) && TP_RARELY(++carry->packs == TP_PACKS_IN_CHUNK)) {
        carry->earlier = tp_accumulate(a, carry->earlier, carry->chunk);
        carry->chunk = tp_init(a);
        carry->packs = 0;
    }
}

typedef struct tp_long_tile {
    tp_coord start; /* of its first window */
    tp_sequences sequences;
    tp_dim taps;          /* of one window, in a pack */
    tp_ints lane_indices; /* what each lane adds to a tap index */
} tp_long_tile;

/* Loads the pack that begins with this tap of the first window, and keeps its first `lanes`. */
TP_FN tp_state tp_load_pack(const tp_args *a, const tp_long_tile *tile, tp_dim tap, int lanes) {
    const tp_state terms =
        tp_offset_argmax(a, tp_load_tap_in_row(a, tile->start, tap), tile->lane_indices);
    return tp_mask_lanes(a, terms, tp_lanes_between(0, lanes));
}

/* Continues a scan with the pack that begins at `tap`. */
TP_FN tp_state tp_scan_pack(const tp_args *a, const tp_long_tile *tile, int direction, tp_dim tap,
                            tp_carry *carry) {
    const tp_state scanned = tp_scan_lanes(a, &tile->sequences, direction,
                                           tp_load_pack(a, tile, tap, tile->sequences.lanes));
    const tp_state result = tp_merge(a, scanned, tp_carried(a, carry));
    tp_add_to_carry(a, carry, tp_totals_of(a, &tile->sequences, direction, scanned));
    return result;
}

/* Reduces the taps from `first` up to `end`, lane by lane and only at last across the lanes. */
TP_FN tp_state tp_reduce_middle_packs(const tp_args *a, const tp_long_tile *tile, tp_dim first,
                                      tp_dim end) {
    const tp_sequences *sequences = &tile->sequences;
    first =
        tp_max_dim(first, tp_first_real_tap(a, TP_W, tp_moved(tile->start, TP_W, TP_WIDTH - 1)));
    end = tp_min_dim(end, tp_first_tap_past(a, TP_W, tile->start));
    tp_carry carry = tp_carry_of(a, tp_init(a));
    for (; first + tile->taps <= end; first += tile->taps)
        tp_add_to_carry(a, &carry, tp_load_pack(a, tile, first, sequences->lanes));
    if (first < end)
        tp_add_to_carry(a, &carry,
                        tp_load_pack(a, tile, first, (int)(end - first) * sequences->period));
    return tp_totals_of(a, sequences, TP_UNORDERED,
                        tp_scan_lanes(a, sequences, TP_UNORDERED, tp_carried(a, &carry)));
}

/* `first` comes in as the work item, and goes out as its first output. */
TP_FN tp_long_tile tp_long_tile_of(const tp_args *a, tp_coord *first) {
    const tp_factor dilation = tp_pass_window(a, TP_W).dilation;
    const tp_dim taps = tp_max_dim(tp_divide(TP_WIDTH, dilation), 1), step = taps * dilation.value;
    const tp_dim phases = tp_min_dim(step, tp_output_extent(a, TP_W));
    const tp_dim items = step > TP_WIDTH ? tp_divide_up(phases, tp_constant(TP_WIDTH)) : 1;
    const tp_dim phase = first->at[TP_W] % items * TP_WIDTH;
    first->at[TP_W] = first->at[TP_W] / items * (tp_dim)a->tile * step + phase;
    const tp_sequences sequences =
        tp_sequences_of(dilation, (int)tp_min_dim(step - phase, TP_WIDTH));
    const tp_uints lane_indices =
        TP_BITS(tp_uints, sequences.place) * (tp_uint)tp_tap_stride(a, TP_W);
    return (tp_long_tile){tp_first_input_of(a, TP_W, *first), sequences, taps,
                          TP_BITS(tp_ints, lane_indices)};
}

TP_FN void tp_reduce_long_windows(const tp_args *a, tp_coord first) {
    const tp_long_tile tile = tp_long_tile_of(a, &first);
    const tp_window window = tp_pass_window(a, TP_W);
    const tp_dim extent = tp_output_extent(a, TP_W), pivot = window.length - 1;
    const tp_dim windows = tp_divide_up(extent - first.at[TP_W], window.dilation);
    const tp_dim packs = tp_min_dim((tp_dim)a->tile, (windows + tile.taps - 1) / tile.taps);

    tp_state suffixes[TP_MAX_SUFFIX_PACKS];
    tp_carry carry = tp_carry_of(a, tp_reduce_middle_packs(a, &tile, packs * tile.taps, pivot));
    for (tp_dim i = packs - 1; i >= 0; i--)
        suffixes[i] = tp_scan_pack(a, &tile, TP_SUFFIXES, i * tile.taps, &carry);

    carry = tp_carry_of(a, tp_init(a));
    for (tp_dim i = 0; i < packs; i++) {
        const tp_state prefix = tp_scan_pack(a, &tile, TP_PREFIXES, pivot + i * tile.taps, &carry);
        /* An argmax has counted from the first window, and is to count from its own. */
        const tp_ints own_start =
            tp_add_wrapping(tp_tap_index(a, TP_W, i * tile.taps), tile.lane_indices);
        tp_coord output = tp_moved_by_taps(a, first, TP_W, i * tile.taps);
        output.end = (int)tp_min_dim(extent - output.at[TP_W], tile.sequences.lanes);
        tp_prefetch_outputs(a, output, a->lookahead, 1);
        tp_store_state(a, output,
                       tp_offset_argmax(a, tp_merge(a, suffixes[i], prefix),
                                        TP_BITS(tp_ints, -TP_BITS(tp_uints, own_start))));
    }
}
