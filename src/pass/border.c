#include "src/pass/border.h"

#include "src/pass/numerics.h"
#include "src/pass/window_map.h"

#include <math.h>

/* Whether each window's border reads only elements that the window has anyway. That holds if the
 * part of a window inside x is at least as long as the part that is folded back onto it. */
static bool border_stays_in_windows(const tp_pass *pass) {
    const tilepool_border border = pass->window.border;
    if (border == TILEPOOL_BORDER_WRAP || border == TILEPOOL_BORDER_NUMBER || pass->choices.dilated)
        return false;
    for (int i = 0; i < 3; i++) {
        const int64_t padding = tp_max(pass->max_padding[i].before, pass->max_padding[i].after);
        const int64_t needed = border == TILEPOOL_BORDER_NEAREST   ? 1
                               : border == TILEPOOL_BORDER_REFLECT ? padding
                                                                   : padding + 1;
        if (pass->axis[i].length - padding < needed)
            return false;
    }
    return true;
}

void tp_choose_border(const tp_job *job, tp_pass *pass) {
    /* A second copy of a tap changes no maximum, and a constant takes no gradient. */
    const bool ignores_copies = tp_pass_selects(pass) && !job->problem.output_index &&
                                !job->problem.min_count && border_stays_in_windows(pass);
    const bool is_constant_in_backward =
        pass->backward && pass->window.border == TILEPOOL_BORDER_NUMBER;
    if (tp_may_read_padding(pass) && !ignores_copies && !is_constant_in_backward)
        pass->choices.border = (tp_i32)pass->window.border;
}

/* In a later pass, each position of a constant border stands for the same taps, of which the first
 * wins a tie. That fails where a window overhangs the padding, and where the last NaN is to win. */
bool tp_border_is_separable(const tp_pass *pass) {
    return pass->choices.border != TP_BORDER_CONSTANT ||
           !(tp_may_overhang_padding(pass) ||
             (pass->choices.indexing && isnan(pass->window.border_number)));
}

tp_interior tp_interior_of(const tp_pass *pass, int axis) {
    const tp_geometry *g = tp_geometry_on(pass, axis);
    if (g->before == 0 && g->after == 0)
        return (tp_interior){0, tp_output_extent(pass, axis)};
    if (pass->backward) { /* A mirror reads one further than it is wide, and `wrap` the far end. */
        const int64_t depth = tp_max(g->before, g->after) + 1;
        return (tp_interior){depth, tp_max(g->x_extent - depth, 0)};
    }
    const int64_t last_start = g->x_extent + g->before - tp_reach(g);
    const int64_t end = last_start < 0 ? 0 : tp_min(last_start / g->stride + 1, g->y_extent);
    return (tp_interior){tp_ceil_div(g->before, g->stride), end};
}

/* A blend would count the edges twice. */
bool tp_may_redo_edges(const tp_pass *pass) {
    return pass->choices.border && !pass->generic && pass->choices.ending != TP_BLENDS;
}

tp_pass tp_without_border(const tp_pass *pass) {
    tp_pass plain = *pass;
    plain.choices.border = TP_NO_BORDER;
    if (pass->choices.indexing)
        tp_set_indexing(&plain, pass->indexing_without_border);
    return plain;
}
