/* tp_load_term in two halves: loading a pack's bits, and converting them into a term. Converting
 * waits for the load, so a thread first issues several loads and only then converts any. */
#pragma once
#include "tile/epilogue.h"

#if TP_FIRST_PASS && !TP_BACKWARD

#if tp_element_size(TP_INPUT_TYPE) == 1
#define TP_INPUT_BITS 8
#elif tp_element_size(TP_INPUT_TYPE) == 2
#define TP_INPUT_BITS 16
#elif tp_element_size(TP_INPUT_TYPE) == 4
#define TP_INPUT_BITS 32
#else
#define TP_INPUT_BITS 64
#endif

typedef TP_JOIN(TP_JOIN(tp_u, TP_INPUT_BITS), s) tp_input_bits;

enum { TP_INPUT_WORDS = (sizeof(tp_input_bits) + 3) / 4, TP_MASK_WORDS = (TP_WIDTH + 3) / 4 };

/* The elements and their mask stay as they lay in memory, with four bytes to a register. */
typedef struct tp_raw_pack {
    tp_u32 input[TP_INPUT_WORDS], mask[TP_MASK_WORDS];
} tp_raw_pack;

TP_FN tp_raw_pack tp_load_raw(const tp_args *a, tp_coord coord) {
    tp_raw_pack raw = {{0}, {0}};
    if (tp_masked(a)) {
        const tp_u8s mask = tp_read8(a, TP_INPUT_MASK, coord);
        if (tp_shared(a, TP_INPUT_MASK) || TP_WIDTH == 1)
            raw.mask[0] = mask[0];
        else
            tp_copy_bytes(raw.mask, &mask, sizeof mask);
    }
    const tp_input_bits bits = TP_JOIN(tp_read, TP_INPUT_BITS)(a, TP_INPUT, coord);
    if (TP_WIDTH == 1 && TP_INPUT_BITS < 32)
        raw.input[0] = (tp_u32)bits[0];
    else
        tp_copy_bytes(raw.input, &bits, sizeof bits);
    return raw;
}

TP_FN tp_pack tp_decode_input(tp_input_bits bits) {
#if TP_INPUT_BITS == TP_LANE_BITS && !TP_FLOAT_LANES
    if (TP_ORDERED_TYPE != TP_NO_TYPE || tp_is_int64(TP_INPUT_TYPE))
        return TP_BITS(tp_pack, bits);
#endif
#if TP_INPUT_BITS == 64
    return TP_CONVERT(tp_pack, tp_decode_64(bits, TP_INPUT_TYPE));
#else
    return TP_CONVERT(tp_pack, tp_decode(TP_CONVERT(tp_u32s, bits), TP_INPUT_TYPE));
#endif
}

TP_FN tp_state tp_term_of_raw(const tp_args *a, tp_raw_pack raw) {
    /* The compiler would otherwise move the conversion, with its wait, into the load's branch. */
    TP_UNROLL
    for (int word = 0; word < TP_INPUT_WORDS; word++)
        tp_materialize(raw.input[word]);
    TP_UNROLL
    for (int word = 0; word < (tp_shared(a, TP_INPUT_MASK) ? 1 : TP_MASK_WORDS); word++)
        if (tp_masked(a))
            tp_materialize(raw.mask[word]);
    tp_input_bits bits;
    tp_u8s mask;
    tp_copy_bytes(&bits, raw.input, sizeof bits);
    tp_copy_bytes(&mask, raw.mask, sizeof mask);
    return tp_lift(a, tp_decode_input(bits),
                   !tp_masked(a)                 ? tp_splat_int(-1)
                   : tp_shared(a, TP_INPUT_MASK) ? tp_splat_int(-(raw.mask[0] != 0))
                                                 : tp_lanes_set(mask));
}

#else /* A later pass loads states, which need no conversion. */

typedef tp_state tp_raw_pack;
#define tp_load_raw tp_load_term
#define tp_term_of_raw(a, raw) (raw)

#endif
