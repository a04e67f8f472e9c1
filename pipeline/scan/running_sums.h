/* scan on a CPU, for sums of narrow integers over H and W in one pass. Such sums are exact, so a
 * window can slide by adding what enters it and subtracting what leaves.
 *
 * A work item goes down a band of rows, and keeps the sum of each column of its windows on the
 * stack (column_sums.h). Along a row, a window is the one before it plus the difference of two:
 *
 *     - - - - - - - -     the row that leaves
 *     . . . . . . . .
 *     + + + + + + + +     the row that enters
 *     a b c d e f g h     column sums
 *     - [     +]          bcde = abcd + e - a
 *
 * The lanes lie along a row, through pixels of TP_PIXEL interleaved channels. So the windows are a
 * prefix sum of those differences. Windows of a short, constant length are added up directly. */
#pragma once
#include "pipeline/scan/column_sums.h"

enum {
    TP_PACK_PIXELS = TP_WIDTH / TP_PIXEL,
    TP_PACK_OUTPUTS = TP_PACK_PIXELS * TP_PIXEL,
    TP_PIXEL_STRIDE = TP_STRIDE_W > 1 ? TP_STRIDE_W : 1,
    /* Zeros lie before the columns, and whole packs are read and written past them. */
    TP_SPARE_COLUMNS = (TP_PIXEL_STRIDE + 3) * TP_WIDTH,
    TP_MAX_COLUMNS = (TP_MAX_TILE + TP_PIXEL_STRIDE) * TP_WIDTH + TP_MAX_BUFFERED_HALO
};

/* ---- The windows of a row. `sums` begins with the first column of a pack of them. ---- */

/* Returns the prefix sums of each channel within a pack, as lanes.h does for states. */
TP_FN tp_u32s tp_prefix_sums(tp_u32s terms) {
    TP_UNROLL
    for (int round = 0; round < 4; round++) {
        const int shift = TP_PIXEL << round;
        tp_u32s picks = terms, shifted = terms;
        TP_EACH_LANE(lane) picks[lane] = (tp_u32)(TP_WIDTH - shift + lane);
        TP_SHUFFLE(shifted, tp_words(0), terms, picks);
        if (shift < TP_PACK_OUTPUTS)
            terms += shifted;
    }
    return terms;
}

TP_FN tp_u32s tp_repeat_last_pixel(tp_u32s pack) {
    tp_u32s picks = pack, last = pack;
    TP_EACH_LANE(lane) picks[lane] = (tp_u32)(TP_PACK_OUTPUTS - TP_PIXEL + lane % TP_PIXEL);
    TP_SHUFFLE(last, pack, pack, picks);
    return last;
}

/* Returns the window before a row's first, whose own first column counts as 0. */
TP_FN tp_u32s tp_first_running_sum(const tp_u32 *sums, tp_dim halo) {
    tp_u32s total = tp_words(0);
    for (tp_dim at = halo - TP_PACK_OUTPUTS; at > -TP_PACK_OUTPUTS; at -= TP_PACK_OUTPUTS)
        total += tp_sums_at(sums + at);
    return tp_repeat_last_pixel(tp_prefix_sums(total));
}

TP_FN tp_u32s tp_next_running_sums(const tp_u32 *sums, tp_dim halo, tp_u32s *running) {
    const tp_u32s change = tp_prefix_sums(tp_sums_at(sums + halo) - tp_sums_at(sums - TP_PIXEL));
    const tp_u32s windows = *running + change;
    *running += tp_repeat_last_pixel(change);
    return windows;
}

/* Adds up the window at every pixel, and keeps those that lie a stride apart. */
TP_FN tp_u32s tp_direct_sums(const tp_u32 *sums) {
    tp_pack parts[TP_PIXEL_STRIDE];
    TP_UNROLL
    for (int part = 0; part < TP_PIXEL_STRIDE; part++) {
        tp_u32s windows = tp_words(0);
        TP_UNROLL
        for (int tap = 0; tap < TP_LENGTH_W; tap++)
            windows += tp_sums_at(sums + part * TP_WIDTH + tap * TP_PIXEL);
        parts[part] = TP_BITS(tp_pack, TP_CONVERT(tp_uints, windows));
    }
    const tp_pack kept = TP_PIXEL == 1
                             ? tp_deinterleave(parts, TP_PIXEL_STRIDE, 0)
                             : tp_deinterleave_pixels(parts, TP_PIXEL_STRIDE, TP_PIXEL, 0);
    return TP_CONVERT(tp_u32s, TP_BITS(tp_uints, kept));
}

/* ---- Storing ---- */

/* Returns the means, rounded to even, in the low bits of each word. A sum that is too large for a
 * float first gives up an even estimate of its mean, and so leaves a small remainder. */
TP_FN tp_u32s tp_whole_means(tp_i32s sums, tp_f32s divisor) {
    tp_i32s estimate = TP_SPLAT(tp_i32s, 0);
    if (TP_LARGE_SUMS)
        estimate = TP_CONVERT(tp_i32s, TP_CONVERT(tp_f32s, sums) / divisor) & ~1;
    const tp_f32s rest = TP_CONVERT(tp_f32s, sums - estimate * TP_CONVERT(tp_i32s, divisor));
    /* As in tp_nearest_whole, this sum has no bits for a fraction. */
    return TP_BITS(tp_u32s, rest / divisor + 12582912.0f) + TP_BITS(tp_u32s, estimate);
}

/* A mean in the input's own type cannot leave its range, so it needs little of the epilogue. */
TP_FN void tp_store_sums(const tp_args *a, tp_coord output, tp_i32s sums) {
    if (TP_WHOLE_MEANS)
        tp_write_words(a, TP_OUTPUT, output, tp_size_of(a, TP_OUTPUT),
                       tp_whole_means(sums, TP_CONVERT(tp_f32s, tp_divisor_at(a, output))));
    else
        tp_store_state(a, output, tp_state_of(TP_CONVERT(tp_pack, sums), tp_splat_int(0)));
}

/* A row of a tile's windows. */
typedef struct tp_window_row {
    tp_coord output;
    tp_dim pixels;
    const tp_u32 *sums;
    const tp_reals *taps; /* along W that an average counts, for each pack */
} tp_window_row;

TP_FN void tp_store_window_pack(const tp_args *a, const tp_window_row *row, tp_dim pack, int lanes,
                                tp_u32s *running) {
    const tp_u32 *sums = row->sums + pack * TP_PACK_OUTPUTS * TP_PIXEL_STRIDE;
    const tp_dim halo = (tp_pass_window(a, TP_W).length - 1) * TP_PIXEL;
    const tp_u32s windows =
        TP_LENGTH_W ? tp_direct_sums(sums) : tp_next_running_sums(sums, halo, running);
    tp_coord output = tp_moved(row->output, TP_W, pack * TP_PACK_PIXELS);
    output.end = lanes;
    tp_prefetch_outputs(a, tp_moved(output, TP_H, 1), 0, 1);
    tp_store_sums(a, tp_with_column_taps(output, row->taps[pack]), TP_BITS(tp_i32s, windows));
}

/* Packs are stored whole where the next one will overwrite their unused lanes. */
TP_FN void tp_slide_across(const tp_args *a, const tp_window_row *row) {
    const tp_dim halo = (tp_pass_window(a, TP_W).length - 1) * TP_PIXEL;
    tp_u32s running = tp_first_running_sum(row->sums, halo);
    tp_dim pack = 0, left = row->pixels * TP_PIXEL;
    for (; left >= TP_WIDTH; left -= TP_PACK_OUTPUTS)
        tp_store_window_pack(a, row, pack++, TP_OVERLAPS_TAIL ? TP_WIDTH : TP_PACK_OUTPUTS,
                             &running);
    for (; left > 0; left -= TP_PACK_OUTPUTS)
        tp_store_window_pack(a, row, pack++, (int)tp_min_dim(left, TP_PACK_OUTPUTS), &running);
}

/* ---- A tile ---- */

TP_FN void tp_count_pixel_taps(const tp_args *a, tp_dim first, tp_dim pixels, tp_reals *taps) {
    tp_ints picks = tp_splat_int(0);
    TP_EACH_LANE(lane) picks[lane] = (tp_int)(lane / TP_PIXEL);
    for (tp_dim pixel = 0; tp_has(a, TP_DIVIDES) && pixel < pixels; pixel += TP_PACK_PIXELS) {
        const tp_pack counts = TP_SAME_BITS(
            tp_pack, tp_counted_taps_by_lane(a, tp_pass_window(a, TP_W), first + pixel));
        *taps++ = TP_SAME_BITS(tp_reals, tp_shuffle(counts, counts, picks));
    }
}

/* Finds which of the `span` pixels from `start` on are a border's, and what each of them reads. */
TP_FN void tp_place_border_columns(const tp_args *a, tp_dim start, tp_dim span,
                                   tp_column_sums *columns, tp_offset *sources) {
    const tp_window across = tp_pass_window(a, TP_W);
    const tp_dim first_real = columns->input.at[TP_W];
    columns->sources = sources;
    for (tp_dim pixel = start; pixel < tp_min_dim(start + span, tp_end_of_inputs(a, TP_W));
         pixel++) {
        if (tp_is_inside(across, pixel)) {
            pixel = across.x_extent.value - 1;
            continue;
        }
        columns->before += pixel < 0 ? TP_PIXEL : 0;
        columns->after += pixel < 0 ? 0 : TP_PIXEL;
        for (int channel = 0; channel < TP_PIXEL; channel++)
            *sources++ = (tp_source_of(a, across, TP_W, pixel) - first_real) * TP_PIXEL + channel;
    }
}

TP_FN void tp_reduce_by_running_sums(const tp_args *a, tp_coord item) {
    const tp_window across = tp_pass_window(a, TP_W);
    const tp_dim first = item.at[TP_W] * (tp_dim)a->tile,
                 first_row = item.at[TP_H] * (tp_dim)a->band;
    const tp_dim pixels = tp_min_dim((tp_dim)a->tile, across.y_extent.value - first);
    const tp_dim end_row = tp_min_dim(first_row + (tp_dim)a->band, tp_output_extent(a, TP_H));
    const tp_dim start = tp_window_start(a, across, first);
    const tp_dim span = (pixels - 1) * TP_PIXEL_STRIDE + across.length;
    const tp_dim padding = tp_clamp(-start, 0, span);
    const tp_dim real = tp_clamp(across.x_extent.value - start, padding, span) - padding;
    item.at[TP_H] = item.at[TP_W] = 0;
    tp_reals taps[TP_MAX_TILE];
    tp_count_pixel_taps(a, first, pixels, taps);

    /* The sums of the padding stay 0, unless it is a border. Those of the real columns begin at a
     * whole pack. */
    _Alignas(TP_LINE_BYTES) tp_u32 buffer[TP_MAX_COLUMNS + TP_SPARE_COLUMNS];
    __builtin_memset(buffer, 0, (span * TP_PIXEL + TP_SPARE_COLUMNS) * sizeof *buffer);
    tp_u32 *sums = buffer + ((padding * TP_PIXEL + 2 * TP_WIDTH - 1) & -TP_WIDTH);
    tp_column_sums columns = {
        .sums = sums, .input = tp_moved(item, TP_W, start + padding), .count = real * TP_PIXEL};
    columns.top = columns.bottom = tp_first_input(a, TP_H);
    tp_offset sources[TP_BORDER ? TP_MAX_COLUMNS : 1];
    if (tp_has_border(a))
        tp_place_border_columns(a, start, span, &columns, sources);
    for (tp_dim h = first_row; h < end_row; h++) {
        const tp_window_row row = {tp_moved(tp_moved(item, TP_H, h), TP_W, first), pixels,
                                   sums - padding * TP_PIXEL, taps};
        tp_slide_down(a, &columns, h);
        tp_slide_across(a, &row);
    }
}
