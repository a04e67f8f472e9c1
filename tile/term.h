/* The two ends of every pipeline: a source becomes a term, and a state becomes the destination.
 * Forward, backward and the passes of a plan differ here, and not in the loops between. */
#pragma once

#include "tile/norm.h"

TP_FN int tp_reads_source_aux(const tp_args *a) {
    if (!tp_first_pass(a))
        return tp_labelled(a);
    return tp_routed(a) || (TP_BACKWARD && tp_op(a) == TP_LP);
}

/* Whether whole packs of sources can be read anywhere from `low` to `high`. */
TP_FN int tp_sources_have_room(const tp_args *a, tp_spot low, tp_spot high) {
    return tp_has_room(a, TP_SOURCE, low, high) &&
           (!tp_reads_source_aux(a) || tp_has_room(a, TP_SOURCE_AUX, low, high));
}

TP_FN void tp_prefetch_sources(const tp_args *a, tp_spot spot, tp_offset distance, int count) {
    tp_prefetch(a, TP_SOURCE, spot, distance, count,
                tp_first_pass(a) ? tp_element_size(tp_source_type(a)) : TP_LANE_BYTES);
    if (tp_routed(a))
        tp_prefetch(a, TP_SOURCE_AUX, spot, distance, count, tp_element_size(tp_index_type(a)));
}

TP_FN void tp_prefetch_dests(const tp_args *a, tp_spot spot, tp_offset distance, int count) {
    if (tp_dest_type(a) != TP_NO_TYPE)
        tp_prefetch(a, TP_DEST, spot, distance, count,
                    tp_last_pass(a) ? tp_element_size(tp_dest_type(a)) : TP_LANE_BYTES);
    if (tp_labelled(a) && tp_last_pass(a))
        tp_prefetch(a, TP_DEST_AUX, spot, distance, count, tp_element_size(tp_index_type(a)));
}

TP_FN tp_pack tp_load_source(const tp_args *a, tp_spot spot) {
    if (TP_RANKED_TYPE != TP_NO_TYPE || !tp_first_pass(a))
        return tp_read_lanes(a, TP_SOURCE, spot);
    return tp_load(a, TP_SOURCE, spot, tp_source_type(a));
}

TP_FN tp_state tp_load_term(const tp_args *a, tp_spot spot) {
    tp_state term = tp_state_of(tp_load_source(a, spot), tp_splat_int(0));
    if (!tp_first_pass(a)) {
        if (tp_labelled(a))
            term.label = TP_BITS(tp_ints, tp_read_lanes(a, TP_SOURCE_AUX, spot));
        return term;
    }
    if (!TP_BACKWARD)
        return tp_lift(a, term.value);
    if (tp_routed(a))
        term.label = tp_load_indices(a, spot);
    else if (tp_op(a) == TP_LP)
        term.value = tp_norm_slope(a, term.value, tp_read_lanes(a, TP_SOURCE_AUX, spot));
    else if (tp_op(a) == TP_AVG)
        term.value = TP_CONVERT(tp_pack, tp_finish(a, term.value, tp_divisor_at(a, spot)));
    term.value = tp_rounded(a, term.value);
    if (tp_slope_reads_x(a))
        term.value = term.value + 0; /* never minus zero: see tp_init */
    return term;
}

/* The term as the destinations at `spot`, `step` apart, see it through the tap of this label. */
TP_FN tp_state tp_through_tap(const tp_args *a, tp_state term, tp_ints label, tp_spot spot,
                              tp_coord step) {
    if (tp_routed(a))
        return tp_keep(a, term, term.label == tp_own_index(a, spot, step, label));
    return tp_relabel(a, term, label);
}

TP_FN void tp_store_state(const tp_args *a, tp_spot spot, tp_state state) {
    if (!tp_last_pass(a)) {
        tp_write_lanes(a, TP_DEST, spot, state.value);
        if (tp_labelled(a))
            tp_write_lanes(a, TP_DEST_AUX, spot, TP_BITS(tp_pack, state.label));
        return;
    }
    if (tp_labelled(a))
        tp_store_indices(a, spot, tp_index_of(a, spot, state.label));
    if (!TP_BACKWARD && tp_op(a) == TP_LP) {
        state.value = tp_norm(a, spot, state.value);
        if (tp_dest_type(a) == TP_NO_TYPE)
            tp_write_lanes(a, TP_DEST, spot, state.value);
    }
    if (tp_dest_type(a) == TP_NO_TYPE)
        return;
    tp_pack value = tp_selects(a) ? tp_value_of_rank(a, state.value) : state.value;
    if (TP_RANKED_TYPE != TP_NO_TYPE) {
        tp_write_lanes(a, TP_DEST, spot, value);
        return;
    }
    /* What was selected among bf16 values needs no rounding. */
    if (tp_selects(a) && tp_source_type(a) == TP_BF16 && tp_dest_type(a) == TP_BF16) {
        tp_write16(a, TP_DEST, spot, tp_top_halves(TP_BITS(tp_u32s, TP_CONVERT(tp_f32s, value))));
        return;
    }
    if (tp_slope_reads_x(a)) {
        spot.roomy = 0; /* that was about the sources */
        const tp_pack x = tp_load(a, TP_DEST_AUX, spot, tp_dest_type(a));
        value = tp_op(a) == TP_LP ? tp_norm_gradient(a, spot, value, x) : tp_slope(a, value, x);
    }
    tp_store(a, TP_DEST, spot, tp_dest_type(a),
             TP_BACKWARD ? TP_CONVERT(tp_reals, value)
                         : tp_finish(a, value, tp_divisor_at(a, spot)));
}
