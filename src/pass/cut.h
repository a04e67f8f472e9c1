/* What the pipelines on the view share: which passes it takes, and how an axis is cut into pieces.
 */
#ifndef TP_CUT_H
#define TP_CUT_H

#include "src/pass/pass.h"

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

/* Whether each operand has `channels` neighbouring channels and then the next pixel's. */
bool tp_pixels_are_joined(const tp_pass *pass, int64_t channels);

/* Fills in what the view needs of a key beside its cuts. */
void tp_describe_view(const tp_pass *pass, int64_t channels, tp_key *key);

static inline int64_t tp_pieces(const tp_pass *pass, int axis, const tp_cut *cut) {
    return tp_ceil_div(tp_dest_extent(pass, axis), (int64_t)cut->dests * cut->spacing) *
           cut->spacing;
}

/* Estimates of a lane's vector instructions, read off gfx942's assembly. They only rank shapes. */
double tp_term_cost(const tp_pass *pass);
double tp_slide_cost(const tp_pass *pass, int axis, const tp_cut *cut);
double tp_result_cost(const tp_pass *pass);

#endif
