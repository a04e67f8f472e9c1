/* Moves a pack between the lanes of a wave. */
#pragma once
#include "tile/region.h"

/* Returns the pack of the lane whose number is this one's XOR `distance`, a word at a time. */
TP_FN tp_pack tp_shuffle_pack(tp_pack pack, int distance) {
    enum { TP_WORDS = (sizeof(tp_pack) + 3) / 4 };
    tp_u32 words[TP_WORDS] = {0};
    tp_copy_bytes(words, &pack, sizeof pack);
    TP_UNROLL
    for (int word = 0; word < (TP_HORIZONTAL ? (TP_LANE_BYTES + 3) / 4 : TP_WORDS); word++)
        words[word] = tp_shuffle_xor(words[word], distance);
    tp_copy_bytes(&pack, words, sizeof pack);
    return pack;
}
