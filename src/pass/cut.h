/* What the pipelines on pieces share: which passes they take, and how an axis is cut. */
#ifndef TP_CUT_H
#define TP_CUT_H

#include "src/pass/launch.h"

/* How H or W is cut into pieces. tile/view/piece.h has the words. */
typedef struct tp_cut {
    int32_t dests, sources;
    int32_t advance; /* sources from one piece to the next */
    int32_t origin;  /* how far the first piece's sources begin before the real ones */
    int32_t spacing;
    int32_t phase; /* backward: the first destination's distance from the first window's start */
    int32_t lead, trail, lacking;
    int32_t alone;     /* the piece is the whole axis */
    int32_t visits;    /* the most sources that a destination may meet */
    int32_t by_blocks; /* windows share suffixes and prefixes */
} tp_cut;

/* The longest line of sources or destinations. It is unrolled, and stays in registers. */
enum { TP_LONGEST_LINE = 64 };

/* Whether windows share so little that each is best reduced alone, in a patch. No shape then
 * changes the order of a sum. */
bool tp_window_is_plain(const tp_pass *pass);

/* The view holds any element in an f32. This is the pass with such lanes, if they serve. */
tp_pass tp_with_float_lanes(const tp_pass *pass);

/* Why the view cannot serve a pass, or NULL. */
const char *tp_view_refusal(const tp_pass *given);

/* Cuts H or W into pieces of `dests` destinations. False if its windows cannot be cut so.
 * `may_space` allows pieces whose places are a dilation apart. */
bool tp_cut_axis(const tp_pass *pass, int axis, int64_t dests, bool may_space, tp_cut *cut);

/* The operands before this one. The rest are read an element at a time. */
enum { TP_MOVED_IN_RUNS = TP_DEST_LABELS + 1 };

/* Of a group of channels, those that an operand holds. */
static inline int64_t tp_channels_in(const tp_pass *pass, int operand, int64_t channels) {
    return tp_is_shared(pass, operand, TP_C) ? 1 : channels;
}

/* Whether each operand has `channels` neighbouring channels and then the next pixel's. */
bool tp_pixels_are_joined(const tp_pass *pass, int64_t channels);

/* Defines the view's constants, for a thread that has `channels` neighbouring channels. */
void tp_lay_out_view(const tp_pass *pass, int64_t channels, const tp_cut *down,
                     const tp_cut *across, tp_launch *launch);

static inline int64_t tp_pieces(const tp_pass *pass, int axis, const tp_cut *cut) {
    return tp_ceil_div(tp_dest_extent(pass, axis), (int64_t)cut->dests * cut->spacing) *
           cut->spacing;
}

/* Estimates of a lane's vector instructions, read off gfx942's assembly. They only rank shapes. */
double tp_term_cost(const tp_pass *pass);
double tp_slide_cost(const tp_pass *pass, int axis, const tp_cut *cut);
double tp_result_cost(const tp_pass *pass);

#endif
