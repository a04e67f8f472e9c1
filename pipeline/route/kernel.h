/* route: the gradient of a selection with many overlapping windows, on a CPU.
 *
 * Asking every window over an element whether it chose that element costs as much as the window is
 * large. Here a thread owns a box of dx, and sums it in its own memory: it reads each output whose
 * window touches the box once, and adds dy where the index names a tap inside both window and box.
 */
#pragma once
#include "tile/epilogue.h"

#define TP_WIDE_SUMS (TP_LONG_SUM || TP_GENERIC)

#if !TP_WIDE_SUMS
typedef tp_value tp_sum;
#elif TP_LANE_BYTES == 4
typedef double tp_sum;
#else
typedef long double tp_sum;
#endif

enum { TP_BOX_VALUES = TP_BOX_BYTES / TP_LANE_BYTES / (TP_WIDE_SUMS ? 2 : 1) };

typedef struct tp_box {
    tp_dim size[TP_AXES], stride[TP_AXES];
    tp_dim first_output[TP_AXES], end_output[TP_AXES];
} tp_box;

/* Takes the leading digit off numbers that are not negative. A float quotient is off by one at
 * most while it is below 2^20, so a longer digit is first taken a little short. */
TP_FN tp_ints tp_take_digit(tp_ints *rest, tp_dim weight) {
    tp_ints most = tp_splat_int(0);
    if (TP_LONG_DIGITS)
        most = TP_CONVERT(tp_ints, TP_CONVERT(tp_reals, *rest) * (0.999999f / (tp_real)weight));
    *rest = *rest - most * (tp_int)weight;
    const tp_ints digit = TP_CONVERT(tp_ints, TP_CONVERT(tp_reals, *rest) * (1 / (tp_real)weight));
    const tp_ints left = *rest - digit * (tp_int)weight;
    const tp_ints over = left<0, under = left>(tp_int)(weight - 1);
    *rest = left + ((over & (tp_int)weight) - (under & (tp_int)weight));
    return most + digit + over - under;
}

TP_FN tp_ints tp_is_below(tp_ints value, tp_dim end) {
    return TP_BITS(tp_uints, value) < (tp_uint)end;
}

/* Whether a window has a tap this far from its start. */
TP_FN tp_ints tp_is_tap(const tp_args *a, tp_window window, tp_ints distance) {
    const tp_ints within = tp_is_below(distance, (window.length - 1) * window.dilation.value + 1);
    if (!tp_dilated(a))
        return within;
    distance = distance & within;
    tp_take_digit(&distance, window.dilation.value);
    return within & (distance == 0);
}

/* Where in the box at `origin` the indices of the outputs at `coord` point, or a spare place. */
TP_FN tp_ints tp_place_in_box(const tp_args *a, tp_coord coord, tp_ints index, tp_coord origin,
                              const tp_box *box) {
    const int by_tap = tp_indexing(a) == TP_INDEX_IS_ARGMAX;
    if (!by_tap) {
        const tp_dim plane[TP_AXES] = {coord.at[TP_N], coord.at[TP_C], 0, 0, 0};
        index =
            TP_BITS(tp_ints, TP_BITS(tp_uints, index) -
                                 TP_BITS(tp_uints, tp_index_at(a, plane, TP_LANE_AXIS == TP_C)));
    }
    tp_ints valid = tp_is_below(index, a->places);
    tp_ints rest = index & valid;
    tp_uints place = TP_BITS(tp_uints, tp_ramp(0, TP_LANE_AXIS == TP_C));
    TP_UNROLL
    for (int inner = TP_RANK - 1; inner >= 0; inner--) {
        const int axis = TP_COLUMN_MAJOR ? TP_AXES - TP_RANK + inner : TP_W - inner;
        const tp_window window = tp_pass_window(a, axis);
        const tp_ints start = tp_ramp(tp_window_start(a, window, coord.at[axis]),
                                      axis == TP_LANE_AXIS ? window.stride.value : 0);
        const tp_ints digit =
            inner == 0 && TP_DENSE ? rest : tp_take_digit(&rest, a->weight[axis - TP_D]);
        const tp_ints inside = (by_tap ? digit * (tp_int)window.dilation.value + start : digit) -
                               (tp_int)origin.at[axis];
        valid = valid & tp_is_below(inside, box->size[axis]);
        if (!by_tap)
            valid = valid & tp_is_tap(a, window, digit - start);
        place = place + TP_BITS(tp_uints, inside) * (tp_uint)box->stride[axis];
    }
    if (!TP_DENSE)
        valid = valid & (rest == 0);
    return tp_select_int(valid, TP_BITS(tp_ints, place), tp_ramp(TP_BOX_VALUES, 1));
}

TP_FN void tp_deliver(const tp_args *a, tp_sum *sum, tp_value term) {
    *sum = tp_replaces(a) ? term : *sum + term;
    (void)a;
}

TP_FN void tp_scatter_row(const tp_args *a, tp_coord row, tp_coord origin, const tp_box *box,
                          tp_sum *sums) {
    for (tp_dim w = box->first_output[TP_W]; w < box->end_output[TP_W];
         w += TP_LANE_AXIS == TP_W ? TP_WIDTH : 1) {
        const tp_coord coord = tp_with_overread(
            a, tp_with_tail(tp_moved(row, TP_W, w), tp_input_extent(a, TP_LANE_AXIS)));
        tp_prefetch_inputs(a, coord, a->lookahead, 1);
        const tp_state term = tp_load_term(a, coord);
        const tp_ints place = tp_place_in_box(a, coord, term.argmax, origin, box);
        /* Through memory, which is quicker than taking lanes out of registers one by one. */
        volatile tp_ints places = place;
        volatile tp_pack values = term.value;
        if (tp_is_whole(coord))
            TP_EACH_LANE(lane) tp_deliver(a, &sums[places[lane]], values[lane]);
        else
            TP_SOME_LANES(lane, coord) tp_deliver(a, &sums[places[lane]], values[lane]);
    }
}

/* Long sums are wider than the lanes. */
TP_FN tp_pack tp_sums_at(const tp_sum *sums) {
    tp_pack pack;
#if TP_WIDE_SUMS
    tp_value rounded[TP_WIDTH];
    for (int lane = 0; lane < TP_WIDTH; lane++)
        rounded[lane] = (tp_value)sums[lane];
    TP_READ(pack, rounded);
#else
    TP_READ(pack, sums);
#endif
    return pack;
}

TP_FN void tp_clear_box(const tp_args *a, tp_sum *sums, tp_dim count) {
    if (tp_slopes_last(a))
        for (tp_dim i = 0; i < count; i++)
            sums[i] = tp_init(a).value[0];
    else
        __builtin_memset(sums, 0, count * sizeof *sums);
    __builtin_memset(sums + TP_BOX_VALUES, 0, TP_WIDTH * sizeof *sums);
}

TP_FN void tp_store_box_row(const tp_args *a, tp_coord row, const tp_box *box, const tp_sum *sums) {
    for (tp_dim w = 0; w < box->size[TP_W]; w += TP_LANE_AXIS == TP_W ? TP_WIDTH : 1) {
        const tp_coord coord =
            tp_with_tail(tp_moved(row, TP_W, w), tp_output_extent(a, TP_LANE_AXIS));
        tp_state state = tp_init(a);
        state.value = tp_sums_at(sums + w * box->stride[TP_W]);
        tp_prefetch_outputs(a, coord, a->lookahead, 1);
        tp_store_state(a, coord, state);
    }
}

TP_FN void tp_work(const tp_args *a, tp_coord origin) {
    tp_box box;
    origin.at[TP_C] *= TP_LANE_AXIS == TP_C ? TP_WIDTH : 1;
    tp_dim values = TP_LANE_AXIS == TP_C ? TP_WIDTH : 1;
    TP_UNROLL
    for (int axis = TP_W; axis >= TP_D; axis--) {
        origin.at[axis] *= a->box[axis - TP_D];
        box.size[axis] = tp_least(a->box[axis - TP_D], tp_output_extent(a, axis) - origin.at[axis]);
        box.stride[axis] = values;
        values *= axis == TP_LANE_AXIS ? a->box[axis - TP_D] : box.size[axis];
        const tp_window window = tp_pass_window(a, axis);
        const tp_dim first = origin.at[axis] + window.before;
        box.first_output[axis] =
            tp_divide_up(first - (window.length - 1) * window.dilation.value, window.stride);
        box.end_output[axis] = tp_least(tp_divide(first + box.size[axis] - 1, window.stride) + 1,
                                        window.y_extent.value);
    }
    _Alignas(64) tp_sum sums[TP_BOX_VALUES + TP_WIDTH];
    tp_clear_box(a, sums, values);

    tp_coord row = origin;
    row.at[TP_W] = 0;
    for (row.at[TP_D] = box.first_output[TP_D]; row.at[TP_D] < box.end_output[TP_D]; row.at[TP_D]++)
        for (row.at[TP_H] = box.first_output[TP_H]; row.at[TP_H] < box.end_output[TP_H];
             row.at[TP_H]++)
            tp_scatter_row(a, row, origin, &box, sums);
    for (tp_dim d = 0; d < box.size[TP_D]; d++)
        for (tp_dim h = 0; h < box.size[TP_H]; h++)
            tp_store_box_row(a, tp_moved(tp_moved(origin, TP_D, d), TP_H, h), &box,
                             sums + d * box.stride[TP_D] + h * box.stride[TP_H]);
}

#include TP_ENTRY
