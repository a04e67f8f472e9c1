/* Reducing overlapping windows by prefixes and suffixes, after van Herk, Gil and Werman.
 *
 * Take neighbouring windows that all overlap each other. They have a middle in common, which
 * reaches from the start of the last window to the end of the first. Call that end the pivot:
 *
 *     inputs      0 1 2 3 4 5 | 6 7 8
 *     middle            = = = |
 *     window 0    < < < = = = |
 *     window 1      < < = = = | >
 *     window 2        < = = = | > >
 *     window 3          = = = | > > >
 *                    suffix     prefix
 *
 * Going left from the pivot, each suffix is the one before it with another input. Going right, each
 * prefix is too, and a window is its suffix merged with its prefix. So a window costs about three
 * merges however long it is. Nothing is subtracted, as it would be from a running sum, so this
 * works for any operation, and a NaN or a huge value never outlives its window. */
#pragma once
#include "tile/state.h"

/* What a merge works on. A kernel that reduces several sequences side by side has its own type. */
#ifndef TP_REDUCTION
#define TP_REDUCTION tp_state
#endif

/* A GPU must unroll the loops to keep the states in registers. A CPU has too many for that. */
#if TP_ON_CPU
#define TP_UNROLL_ON_GPU
#else
#define TP_UNROLL_ON_GPU TP_UNROLL
#endif

/* ---- The file that includes this one defines these, as a template's argument would. ---- */

/* A sequence of inputs, and windows over it that are numbered from 0. */
typedef struct tp_sequence tp_sequence;

/* A window's first input, and the one after its last. Neither falls from one window to the next. */
TP_FN tp_dim tp_sequence_start(const tp_sequence *sequence, int window);
TP_FN tp_dim tp_sequence_end(const tp_sequence *sequence, int window);

TP_FN TP_REDUCTION tp_sequence_input(const tp_args *a, const tp_sequence *sequence, tp_dim at);
TP_FN TP_REDUCTION tp_sequence_merge(const tp_args *a, const tp_sequence *sequence,
                                     TP_REDUCTION earlier, TP_REDUCTION later);
TP_FN void tp_sequence_output(const tp_args *a, const tp_sequence *sequence, int window,
                              TP_REDUCTION result);

/* ---- The algorithm ---- */

/* Outputs the first `count` windows, of which there is at least one. The caller has reduced their
 * `middle` in the way that suits its length, and `suffixes` has space for `count` values. */
TP_FN void tp_reduce_by_prefix_suffix(const tp_args *a, const tp_sequence *sequence, int count,
                                      TP_REDUCTION middle, TP_REDUCTION *suffixes) {
    TP_REDUCTION suffix = suffixes[count - 1] = middle;
    TP_UNROLL_ON_GPU
    for (int window = count - 2; window >= 0; window--) {
        const tp_dim start = tp_sequence_start(sequence, window);
        TP_UNROLL_ON_GPU
        for (tp_dim at = tp_sequence_start(sequence, window + 1) - 1; at >= start; at--)
            suffix = tp_sequence_merge(a, sequence, tp_sequence_input(a, sequence, at), suffix);
        suffixes[window] = suffix;
    }

    const tp_dim pivot = tp_sequence_end(sequence, 0);
    TP_REDUCTION prefix = middle; /* it is replaced by the pivot's input before it is used */
    TP_UNROLL_ON_GPU
    for (int window = 0; window < count; window++) {
        const tp_dim end = tp_sequence_end(sequence, window);
        TP_UNROLL_ON_GPU
        for (tp_dim at = window ? tp_sequence_end(sequence, window - 1) : end; at < end; at++) {
            const TP_REDUCTION input = tp_sequence_input(a, sequence, at);
            prefix = at == pivot ? input : tp_sequence_merge(a, sequence, prefix, input);
        }
        tp_sequence_output(a, sequence, window,
                           end == pivot ? suffixes[window]
                                        : tp_sequence_merge(a, sequence, suffixes[window], prefix));
    }
}
