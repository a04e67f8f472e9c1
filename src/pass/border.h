/* The host's side of tile/border.h. */
#ifndef TP_BORDER_H
#define TP_BORDER_H

#include "src/pass/pass.h"

/* Sets the pass's border, unless the job gives the same results without one. */
void tp_choose_border(const tp_job *job, tp_pass *pass);

/* Whether the pass may be taken one axis at a time. */
bool tp_border_is_separable(const tp_pass *pass);

/* The outputs from `start` up to `end` along an axis, which may be none. */
typedef struct tp_interior {
    int64_t start, end;
} tp_interior;

/* An output in the interior of every axis has the same result with the border as without it. The
 * others are on the edges. */
tp_interior tp_interior_of(const tp_pass *pass, int axis);

/* Whether the pass may run without its border, and then again with it on just its edges. */
bool tp_may_redo_edges(const tp_pass *pass);

tp_pass tp_without_border(const tp_pass *pass);

#endif
